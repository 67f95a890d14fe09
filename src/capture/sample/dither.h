/*
 * Keeps a default rate out of step with the program. A clock event fires at a fixed period, so work
 * with the same period would be sampled at one point of its cycle for ever. Each period is
 * therefore drawn at random, away from round ones, and drawn again every few samples.
 *
 * PERF_EVENT_IOC_PERIOD reaches only the event that was opened. A thread that inherited the event
 * keeps the period that was drawn last before its birth. One thread at a time.
 */
#pragma once

#include "capture/sample/sampler.h"

/* The generator of the draws. Any state is valid. */
struct dice {
	uint64_t state;
};

struct dice dice_seeded(void);
uint64_t dice_below(struct dice *dice, uint64_t limit);
/* Uniform within `percent` of `middle`. */
uint64_t dice_roll(struct dice *dice, uint64_t middle, unsigned percent);
/* A period in nanoseconds, near `nominal`, that drifts quickly against every round period. */
uint64_t dither_draw(struct dice *dice, uint64_t nominal);

/* All zeros, with `plan` and `dice` set, is ready for dither_follow(). */
struct dither {
	const struct plan *plan;
	struct dice dice;
	VECTOR(struct dithered_event) events; /* in the order of the sampler's ids */
	VECTOR(uint32_t) due; /* the events that have taken enough samples at one period */
	uint64_t wait; /* until the next is due, if all go on sampling; 0 if none is */
};

/* Takes in the sampler's new ids, and gives their events a first period. */
MUST_CHECK struct error *dither_follow(struct dither *dither, struct sampler_ids ids);
/*
 * The true period of a sample of the sampler's id at `index`, for which the kernel gave `period`.
 */
uint64_t dither_sample(struct dither *dither, uint32_t index, uint64_t time, uint64_t period);
/*
 * Draws a period for each event that is due. Gives the nanoseconds until it should be called again,
 * or 0 if no event has sampled since the last call.
 */
uint64_t dither_redraw(struct dither *dither, struct sampler_ids ids);
void dither_free(struct dither *dither);
