/*
 * Makes a profile's total the CPU time. It stands between the rings and the queue, gives each
 * sample the period that it truly stands for, and adds an "[unsampled]" sample for a thread's CPU
 * time that no sample covers. One thread at a time: the queue's producer.
 */
#pragma once

#include "capture/sample/backpressure.h"
#include "capture/sample/fast_timer.h"
#include "capture/sample/slow_timer.h"

/* Start with coverage_init(). It must not move. */
struct coverage {
	const struct plan *plan;
	struct sampler *sampler;
	struct backpressure *backpressure;
	struct dither dither;
	struct cpu_ledger ledger;
	struct timer_copies copies;
	struct fast_timers fast;
	struct slow_timers slow;

	const struct planned_event *timer; /* the event that covers the CPU time, or NULL */
	uint64_t timer_id; /* the kernel's id for one of its fds */
	bool has_waits; /* the time off the CPU is recorded too */
	bool is_on, was_ever_off;
	uint64_t settled_at;
	uint64_t sampled_units, sampled_time; /* of a hardware event, to compute its rate */
	/* Processes whose events the kernel has removed, because they ran a privileged program. */
	VECTOR(struct detached_process) detached;
	struct output record;
};

void coverage_init(struct coverage *coverage, const struct plan *plan, struct sampler *sampler,
		   struct backpressure *backpressure);
/* Takes in the sampler's new ids. */
MUST_CHECK struct error *coverage_follow(struct coverage *coverage);
/* Takes each record of the rings, in the order of their times, and passes it to backpressure. */
void coverage_add(struct coverage *coverage, const struct record *record,
		  const struct sample_id *sample_id);
/*
 * Call it once all records up to `time`, by the events' clock, have been added. Returns the
 * nanoseconds until it should be called again, or 0 for no limit.
 */
uint64_t coverage_advance(struct coverage *coverage, uint64_t time);
/* The events of that name (all for NULL) went on or off at `time`, up to which all was added. */
void coverage_switch(struct coverage *coverage, const char *name, bool on, uint64_t time);
/*
 * All events went off for good at `time`. `command_time` is the CPU time of a launched command that
 * has exited, with its descendants; otherwise 0.
 */
void coverage_finish(struct coverage *coverage, uint64_t time, uint64_t command_time);
void coverage_free(struct coverage *coverage);
