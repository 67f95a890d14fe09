/* Counting: a plan, opened on its target and read as running totals. One thread at a time. */
#pragma once

#include "capture/count/reading.h"
#include "capture/open/plan.h"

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
 * One system call for each group and fd slot, or none for a thread's own hardware counters. The
 * readings last until the next call that takes the counters. It allocates only to count the threads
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

/* Whether the event's counters are one of the `core_kinds` of count_sum_scaled(). */
static inline bool planned_shares_task(const struct planned_event *planned,
				       const struct target *target)
{
	return planned->fate == FATE_OPEN && planned->event->pmu_kind == PMU_CORE &&
	       target_has_tasks(target);
}
