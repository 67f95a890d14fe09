/*
 * Rests the main timer while short tasks are thinned: its samples of them do not count, and each
 * costs an interrupt. Its period cannot be relied on to change, since the kernel may have handed
 * the opened event to a child that has exited. But it can be switched off, once every thread has a
 * slower copy to take its place. One thread at a time.
 */
#pragma once

#include "capture/sample/cpu_ledger.h"
#include "capture/sample/dither.h"
#include "capture/sample/timer_copy.h"

#define SLOW_PERIOD MILLISECOND

enum { MAX_SLOW_TIMERS = 8 };

/* Start with all zeros but for the first four. */
struct slow_timers {
	struct timer_copies *copies;
	struct cpu_ledger *ledger;
	struct dice dice;
	uint32_t main; /* in the plan; NO_ID if it is never to rest */

	struct timer_copy *open[MAX_SLOW_TIMERS];
	size_t count;
	uint64_t opened_at, retry_at;
	uint64_t rests_from, rests_until; /* the last rest; UINT64_MAX while it lasts */
	bool is_enabling_due;
};

/* The main timer's index if it may rest, or else NO_ID. */
uint32_t slow_timers_suit(const struct plan *plan, const struct planned_event *main);
/* Whether their samples of that time count, in place of the main timer's. */
bool slow_timers_cover(const struct slow_timers *slow, uint64_t time);
void slow_timers_see_fork(struct slow_timers *slow, struct thread_account *child, uint64_t time);
/* Call it after each pass. Says whether it should be called again soon. */
bool slow_timers_adapt(struct slow_timers *slow, bool is_wanted, uint64_t now);
/* For when the caller has switched the main timer, either way, at `time`. */
void slow_timers_close(struct slow_timers *slow, uint64_t time);
