/*
 * Spares threads that do little but switch the cost of a stack and a wake-up sample at each switch.
 * While they run for only microseconds at a time, those events are on for one window in several.
 * The switch records go on, so every wait keeps its length, and the watcher still catches the long
 * ones. Nothing is spared while locks are contended, since only samples tell their futexes apart.
 * A futex counts as a lock until a sample shows otherwise. The drain's, under its lock.
 */
#pragma once

#include "capture/sample/sampler.h"
#include "wire/sample.h"

/* Start with all zeros but for the first two. */
struct wait_sparing {
	const struct plan *plan;
	struct sampler *sampler;

	bool is_paused; /* the user has switched the events off */
	_Atomic unsigned
		windows_spared; /* in a row; 0 while the events are on. Any thread reads it. */
	uint64_t window_start;
	uint64_t runs, run_time, releases; /* in this window */
	uint64_t conditions[1024]; /* futexes that were last waited for as no lock, by their hash */
	uint64_t switched_in_at[256]; /* by the low bits of the tid */
};

void wait_sparing_see_switch(struct wait_sparing *sparing, int32_t tid, uint64_t time, bool is_in);
/* A sample of a switch, and one of a futex wake-up call. */
void wait_sparing_see_wait(struct wait_sparing *sparing, const struct sample *sample);
void wait_sparing_see_release(struct wait_sparing *sparing, const struct sample *sample);
/* After each pass. */
void wait_sparing_advance(struct wait_sparing *sparing, uint64_t time);
/* The events of that name, or all for NULL, have been switched. */
void wait_sparing_follow(struct wait_sparing *sparing, const char *name, bool on);
