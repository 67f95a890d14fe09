/*
 * A look at a blocked thread, as a sample for the session to unwind: its stack pointer and address
 * from /proc, a copy of its stack, and a struct wait_look. One thread at a time.
 */
#pragma once

#include "capture/open/plan.h"
#include "capture/sample/prompt_reader.h"
#include "kernel/blocked.h"

/* Start with all zeros but for the first three. */
struct wait_looker {
	const struct plan *plan;
	const struct recorded_event *event; /* from wait_look_event() */
	struct prompt_work *work; /* walks deep stacks and runtimes' frames; or NULL */

	void *work_state;
	struct output chain;
	uint8_t stack[32 << 10];
};

/* The event of looks, which is in no recording and stands in for `off_cpu`. */
struct recorded_event wait_look_event(const struct recorded_event *off_cpu);
/*
 * Appends the sample, with its prompt chain if it has one, and gives the wait's kind. `time` is
 * from before the call was read.
 */
enum wait_kind wait_look_take(struct wait_looker *looker, const struct blocked_call *call,
			      uint64_t time, struct output *records);
void wait_looker_free(struct wait_looker *looker);
