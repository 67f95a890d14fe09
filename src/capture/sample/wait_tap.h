/*
 * The part of the drain that serves --off-cpu. It passes each switch on to the wait watcher, ahead
 * of any backlog. It also turns sched_waking samples into small records: their task is the waker,
 * which may be any thread of the machine, and which the session must not take for the target's.
 */
#pragma once

#include "capture/sample/backpressure.h"
#include "capture/sample/wait_sparing.h"
#include "wire/tracepoint.h"

enum thread_change { THREAD_RUNS, THREAD_BLOCKS, THREAD_IS_PREEMPTED, THREAD_EXITS };

struct thread_switch {
	int32_t pid, tid;
	uint64_t time;
	enum thread_change change;
};

typedef VECTOR(struct thread_switch) thread_switches;

struct wait_tap {
	const struct recorded_event *off_cpu, *waking; /* `waking` may be NULL */
	struct tracepoint format; /* of `waking` */
	const struct tracepoint_field *woken;
	const struct recorded_event *lock_held; /* or NULL */
	struct wait_sparing sparing;
	bool is_watched; /* set before the drain starts */

	pthread_mutex_t lock; /* guards `switches` */
	thread_switches switches;
};

/* Before the drain starts, once the recording has its tracing data. Free it even after an error. */
MUST_CHECK struct error *wait_tap_open(struct wait_tap *tap, const struct plan *plan,
				       struct sampler *sampler, const struct recording *recording);
/* The drain's, for each record. True if the tap has taken the record's place in the queue. */
bool wait_tap_take(struct wait_tap *tap, struct backpressure *backpressure,
		   const struct record *record, const struct sample_id *sample_id);
/* Any thread may call these two. The second replaces `switches` with all that have come. */
void wait_tap_add(struct wait_tap *tap, struct thread_switch change);
void wait_tap_collect(struct wait_tap *tap, thread_switches *switches);
void wait_tap_free(struct wait_tap *tap);
