/*
 * The descriptors of a plan, for counters and the sampler alike. A site is one thread, one CPU, or
 * one thread on one CPU, with each event of the plan that belongs there. One thread at a time.
 */
#pragma once

#include "capture/plan.h"

struct site_event {
	int descriptor; /* or -1 */
	uint32_t slot; /* the owner's to use */
};

struct site {
	int tid, cpu; /* either may be -1 */
	bool uncore; /* the kernel moves such events to another CPU when theirs leaves */
	bool stand_in; /* it settles the attrs for the chosen CPUs, which are all offline */
	struct site_event *events; /* one for each of the plan's; NULL once the site is closed */
};

struct open_set_options {
	bool sampling; /* every event must open */
	bool per_cpu; /* a thread's events are bound to each CPU in turn, as inherited rings need */
	/* Takes in the sites from `first` on, once they are there to stay and before they are on.
	 */
	struct error *(*adopt)(void *owner, size_t first);
	/* The last chance to read a site that is about to close. May be NULL. */
	void (*retire)(void *owner, struct site *site);
	void *owner;
};

/* All zeros can be closed. */
struct open_set {
	struct plan *plan;
	struct open_set_options options;
	VECTOR(struct site) sites;
	/* What each event's descriptors were last set to. A member also depends on its leader. */
	bool *on;
	bool started;
	uint64_t opened_at;
	struct number_set thread_cpus; /* those that events of threads are bound to */
};

MUST_CHECK struct error *open_set_open(struct open_set *set, struct plan *plan,
				       const struct open_set_options *options);
/* The error that says how many descriptors the plan needs, with `besides` more for the caller. */
RETURNS_ERROR struct error *open_set_shortage(struct plan *plan,
					      const struct open_set_options *options,
					      size_t besides);
MUST_CHECK struct error *open_set_start(struct open_set *set);
/* Tracking events are left on. */
MUST_CHECK struct error *open_set_switch(struct open_set *set, const char *name, bool on);
MUST_CHECK struct error *open_set_switch_event(struct open_set *set, uint32_t event, bool on);
MUST_CHECK struct error *open_set_follow_cpu(struct open_set *set, int cpu, bool online);
/* For a thread that inherited nothing. It is no error if the thread has gone. */
MUST_CHECK struct error *open_set_add_thread(struct open_set *set, int tid);
void open_set_remove_thread(struct open_set *set, int tid);
void open_set_close(struct open_set *set);

/* Whether the set's events pass from a thread to those that it starts. */
bool open_set_inherits(const struct open_set *set);
