/*
 * The fds of a plan, for counters and the sampler alike. A site is one thread, one CPU, or
 * one thread on one CPU, with each event of the plan that belongs there. One thread at a time.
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
	struct fd_slot_event *events; /* one for each of the plan's; NULL once the site is closed */
};

struct event_fds_options {
	bool sampling; /* every event must open */
	bool per_cpu; /* a thread's events are bound to each CPU in turn, as inherited rings need */
	/* Takes in the sites from `first` on, once they are there to stay and before they are on.
	 */
	struct error *(*adopt)(void *owner, size_t first);
	/* The last chance to read a site that is about to close. May be NULL. */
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

MUST_CHECK struct error *event_fds_open(struct event_fds *set, struct plan *plan,
					const struct event_fds_options *options);
/* The error that says how many fds the plan needs, with `besides` more for the caller. */
RETURNS_ERROR struct error *event_fds_shortage(struct plan *plan,
					       const struct event_fds_options *options,
					       size_t besides);
MUST_CHECK struct error *event_fds_start(struct event_fds *set);
/* Tracking events are left on. */
MUST_CHECK struct error *event_fds_switch(struct event_fds *set, const char *name, bool on);
MUST_CHECK struct error *event_fds_switch_event(struct event_fds *set, uint32_t event, bool on);
MUST_CHECK struct error *event_fds_follow_cpu(struct event_fds *set, int cpu, bool online);
/* For a thread that inherited nothing. It is no error if the thread has gone. */
MUST_CHECK struct error *event_fds_add_thread(struct event_fds *set, int tid);
void event_fds_remove_thread(struct event_fds *set, int tid);
void event_fds_close(struct event_fds *set);

/* Whether the set's events pass from a thread to those that it starts. */
bool event_fds_inherits(const struct event_fds *set);
