/* Counting: a plan, opened on its target and read as running totals. One thread at a time. */
#pragma once

#include "capture/open/plan.h"
#include "kernel/proc.h"

/* In the kernel's order. The times are in nanoseconds. */
struct count {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

/* One event on one CPU or thread. It keeps its count when the CPU leaves or the thread exits. */
struct reading {
	uint32_t event; /* in the plan */
	int cpu; /* or -1 */
	int tid; /* or -1 */
	char comm[COMM_SIZE]; /* if the target is per_thread */
	struct count count; /* since the opening, or the last reset */
};

/* Readings are only ever appended, so an index names the same one for the whole run. */
struct readings {
	const struct reading *items;
	size_t count;
};

struct counters;

/*
 * Opens what it can: an event that fails has its fate and cause in the plan, a note, and no
 * readings. It is an error if every event that needs the kernel fails.
 */
MUST_CHECK struct error *counters_open(struct plan *plan, struct counters **counters);
/* Call it just before a command is released. It does nothing if the plan starts disabled. */
MUST_CHECK struct error *counters_start(struct counters *counters);
/* Switches the events of that name, or all for NULL. A name that no event has changes nothing. */
MUST_CHECK struct error *counters_switch(struct counters *counters, const char *name, bool on);
/* Switches one event of the plan. A group counts only while its leader is on. */
MUST_CHECK struct error *counters_switch_event(struct counters *counters, uint32_t event, bool on);
MUST_CHECK struct error *counters_reset(struct counters *counters);

/*
 * One system call for each group and place, or none for a thread's own hardware counters. The
 * readings last until the next call that takes the counters. It allocates only to tell the threads
 * of a command apart.
 */
MUST_CHECK struct error *counters_read(struct counters *counters, struct readings *readings);
/*
 * The same, for a caller that counts nanoseconds. After a system call the processor mispredicts
 * each return that is pending, so this leaves as few as it can, and can be a tail call.
 */
MUST_CHECK struct error *counters_read_into(struct counters *counters,
					    void (*take)(void *context, struct readings readings),
					    void *context);
/* Adds a note with the cause for each event that, at the last read, was enabled but never ran. */
void counters_explain(const struct counters *counters, struct notes *notes);

/* A thread's name is read when its counters open. This is for one that has had an exec since. */
void counters_reread_name(struct counters *counters, int tid);

/* For each WAKE_CPU of the loop. It adds a note if the CPU matters to these counters. */
MUST_CHECK struct error *counters_follow_cpu(struct counters *counters, int cpu, bool online);
/* -1, or an fd to watch: when it is readable, call counters_follow_threads(). */
int counters_fd(const struct counters *counters);
MUST_CHECK struct error *counters_follow_threads(struct counters *counters);

void counters_close(struct counters *counters);
DEFINE_CLEANUP(struct counters, counters_close)

/* The estimate for the whole time that the event was enabled; 0 if it never ran. */
static inline uint64_t count_scaled(struct count count)
{
	if (!count.running)
		return 0;
	if (count.running >= count.enabled)
		return count.value;
	return (uint64_t)((unsigned __int128)count.value * count.enabled / count.running);
}

static inline struct count count_plus(struct count a, struct count b)
{
	return (struct count){ a.value + b.value, a.enabled + b.enabled, a.running + b.running };
}

static inline struct count count_minus(struct count a, struct count b)
{
	return (struct count){ a.value - b.value, a.enabled - b.enabled, a.running - b.running };
}
