/*
 * Spares threads that do little but switch the cost of a stack and a wake-up sample at each switch.
 * While they run for only microseconds at a time, those events are on for one window in several.
 * The switch records go on, so every wait keeps its length, and the watcher still catches the long
 * ones. Nothing is spared while locks are contended, since only samples tell their futexes apart.
 * The drain's, under its lock.
 */
#pragma once

#include "capture/sample/sampler.h"

/* Start with all zeros but for the first two. */
struct wait_sparing {
	const struct plan *plan;
	struct sampler *sampler;

	bool is_paused; /* the user has switched the events off */
	_Atomic unsigned
		windows_spared; /* in a row; 0 while the events are on. Any thread reads it. */
	uint64_t window_start;
	uint64_t runs, run_time, releases; /* in this window */
	uint64_t switched_in_at[256]; /* by the low bits of the tid */
};

void wait_sparing_see_switch(struct wait_sparing *sparing, int32_t tid, uint64_t time, bool is_in);
/* After each pass. */
void wait_sparing_advance(struct wait_sparing *sparing, uint64_t time);
/* The events of that name, or all for NULL, have been switched. */
void wait_sparing_follow(struct wait_sparing *sparing, const char *name, bool on);
