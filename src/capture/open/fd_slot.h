/*
 * An fd slot is one thread, one CPU, or one thread on one CPU, with an fd for each event of the
 * plan that belongs there. The first open of each event settles its attr and its fate.
 */
#pragma once

#include "capture/open/plan.h"

struct fd_slot_event {
	int fd; /* or -1 */
	uint32_t slot; /* the owner's to use */
};

struct fd_slot {
	int tid, cpu; /* either may be -1 */
	bool uncore; /* the kernel moves such events to another CPU when theirs leaves */
	bool stand_in; /* it settles the attrs for the chosen CPUs, which are all offline */
	uint64_t enabled; /* the owner's to use */
	struct fd_slot_event *events; /* one for each of the plan's; NULL once closed */
};

struct event_fds_options {
	bool sampling; /* every event must open */
	bool per_cpu; /* a thread's events are bound to each CPU in turn, as inherited rings need */
	/* Takes in the fd slots from `first` on, once they are final and before they are on. */
	struct error *(*adopt)(void *owner, size_t first);
	/* The last chance to read an fd slot that is about to close. May be NULL. */
	void (*retire)(void *owner, struct fd_slot *fd_slot);
	void *owner;
};

/* All zeros can be closed. */
struct event_fds {
	struct plan *plan;
	struct event_fds_options options;
	VECTOR(struct fd_slot) fd_slots;
	/* What each event's fds were last set to. A member also depends on its leader. */
	bool *on;
	bool started;
	uint64_t opened_at;
	struct number_set thread_cpus; /* those that events of threads are bound to */
};

/* How an fd slot's group leaders begin. */
enum fd_slot_start {
	START_TRIAL, /* off for good: it is there to settle the attrs */
	START_OFF, /* until event_fds_start() */
	START_AT_EXEC,
	START_ON,
};

/* Whether the events pass from a thread to the threads that it starts. */
bool event_fds_inherits(const struct event_fds *fds);
bool fd_slot_wants(const struct event_fds *fds, const struct fd_slot *fd_slot, uint32_t event);

/*
 * Appends the fd slot, unless no event belongs there. After an error nothing is appended; its
 * number is ESRCH if the thread has gone, and ENODEV if the CPU has.
 */
MUST_CHECK struct error *fd_slot_open(struct event_fds *fds, struct fd_slot fd_slot,
				      enum fd_slot_start start);
/* Opens the fd slots of one thread: on the given CPUs, and with `unbound` the one on no CPU. */
MUST_CHECK struct error *fd_slot_open_thread(struct event_fds *fds, int tid,
					     const struct number_set *cpus, bool unbound,
					     enum fd_slot_start start);
/* Closes the fd slots from `first` up to `end`, which keep their indexes. */
void fd_slot_close_range(struct event_fds *fds, size_t first, size_t end);
