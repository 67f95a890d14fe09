/*
 * Turns context switches into samples of the time that threads spend blocked. A sample of the
 * context-switch event gives the stack, and the two switch records around a wait give its length:
 * from leaving the CPU without being preempted until running again. One thread.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "session/quality.h"
#include "wire/sample.h"

#define OFF_CPU_EVENT_NAME "offcpu-time"

/* Start as { .id, .emit, .context }. */
struct off_cpu {
	uint64_t id; /* that the samples carry */
	/* `quality` is NULL if the stack is not known. */
	struct error *(*emit)(void *context, const struct sample *sample,
			      const struct sample_quality *quality);
	void *context;
	uint64_t threshold; /* shorter waits are summed by thread and stack; may be 0 */

	uint64_t blocked_time, time_without_stack; /* sums over what was emitted */
	struct id_map thread_by_tid;
	VECTOR(struct waiter) threads;
};

static inline bool record_is_switch(const struct record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* The thread is leaving its CPU with this stack. The chain is copied. */
MUST_CHECK struct error *off_cpu_add_stack(struct off_cpu *off_cpu, const struct sample *sample,
					   struct sample_quality quality);
/* The thread was seen in user space, so the record of its wake-up was lost or overwritten. */
void off_cpu_see_running(struct off_cpu *off_cpu, int32_t tid);
/* Takes any record that is not a sample, and acts on switches, forks and exits. */
MUST_CHECK struct error *off_cpu_add_record(struct off_cpu *off_cpu, const struct record *record,
					    const struct sample_id *sample_id);
/* The thread is known to be blocked from this moment, although nothing saw it leave its CPU. */
MUST_CHECK struct error *off_cpu_add_sleeper(struct off_cpu *off_cpu,
					     const struct sample_id *sample_id);
/*
 * Emits the sums, and the waits that are still going on, up to `time`. With `go_on` they are then
 * counted from that time; without, they are forgotten, since their ends will not be seen.
 */
MUST_CHECK struct error *off_cpu_settle(struct off_cpu *off_cpu, uint64_t time, bool go_on);
void off_cpu_free(struct off_cpu *off_cpu);
