#include "capture/sample/dither.h"

#include <math.h>

#include "base/clock.h"
#include "base/hash.h"
#include "kernel/perf.h"

enum {
	SPREAD_PERCENT = 12,
	CANDIDATES = 12,
	/* A short run needs many periods; in a long one, each has little weight. */
	MIN_SAMPLES_A_PERIOD = 12,
	MAX_SAMPLES_A_PERIOD = 256,
	SAMPLES_TO_LENGTHEN = 32,
};

struct dithered_event {
	/*
	 * The period that the event was opened with, or 0 if it is not dithered. The kernel goes on
	 * putting this value in the event's own samples, but not in those of threads that inherit
	 * it.
	 */
	uint64_t opened_with;
	uint64_t period, previous;
	uint64_t drawn_at; /* 0 once a sample has come at `period` */
	uint64_t sampled_at;
	uint64_t samples, due_at;
};

struct dice dice_seeded(void)
{
	return (struct dice){ hash_word(hash_seed(), clock_now()) };
}

uint64_t dice_below(struct dice *dice, uint64_t limit)
{
	dice->state += 0x9e3779b97f4a7c15;
	return hash_word(0, dice->state) % limit;
}

uint64_t dice_roll(struct dice *dice, uint64_t middle, unsigned percent)
{
	uint64_t spread = middle * percent / 100;

	return middle - spread + dice_below(dice, 2 * spread + 1);
}

/*
 * Samples fall on only `points` places of a cycle if `points` periods are a whole number of cycles.
 * The error of a share is inversely proportional to the result.
 */
static double drift_against_round_periods(uint64_t period)
{
	static const double hertz[] = { 50,  60,   100,	 120,  200,  250,  400,
					500, 1000, 1024, 2000, 4000, 5000, 10000 };
	enum { MAX_POINTS = 5 };
	double slowest = 1;

	for (size_t i = 0; i < COUNT_OF(hertz); i++) {
		for (int points = 1; points <= MAX_POINTS; points++) {
			double cycles = points * (double)period * hertz[i] / SECOND;

			if (cycles > 0.5)
				slowest = fmin(slowest, points * fabs(cycles - round(cycles)));
		}
	}
	return slowest;
}

uint64_t dither_draw(struct dice *dice, uint64_t nominal)
{
	uint64_t best = nominal;
	double best_drift = 0;

	for (int i = 0; i < CANDIDATES; i++) {
		uint64_t period = dice_roll(dice, nominal, SPREAD_PERCENT);
		double drift = drift_against_round_periods(period);

		if (drift > best_drift && period != nominal) {
			best = period;
			best_drift = drift;
		}
	}
	return best;
}

static void event_redraw(struct dither *dither, struct dithered_event *event,
			 const struct sampler_id *id)
{
	uint64_t period = dither_draw(&dither->dice, event->opened_with);

	event->due_at =
		event->samples + MIN(MIN_SAMPLES_A_PERIOD + event->samples / SAMPLES_TO_LENGTHEN,
				     MAX_SAMPLES_A_PERIOD);
	if (id->fd < 0 || perf_ioctl(id->fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period) < 0)
		return;
	event->previous = event->period;
	event->period = period;
	event->drawn_at = plan_now(dither->plan);
}

struct error *dither_follow(struct dither *dither, struct sampler_ids ids)
{
	size_t first = dither->events.count;

	TRY(vector_reserve(&dither->due, ids.count));
	TRY(vector_extend(&dither->events, ids.count));
	for (size_t i = first; i < ids.count; i++) {
		const struct planned_event *planned =
			&dither->plan->events.items[ids.items[i].event];
		struct dithered_event *event = &dither->events.items[i];

		/* The kernel varies a hardware event's period itself, to keep up its frequency. */
		if (!planned->rate_is_free || !attr_is_clock(&planned->attr))
			continue;
		event->opened_with = event->period = SECOND / planned->attr.sample_freq;
		event_redraw(dither, event, &ids.items[i]);
	}
	return NULL;
}

/* A new period restarts the timer, so its first sample also stands for the unfinished old one. */
static uint64_t period_cut_short(const struct dithered_event *event)
{
	uint64_t elapsed = event->drawn_at - event->sampled_at;

	if (!event->samples)
		return 0;
	/* A thread that has slept since its last sample could be anywhere in its period. */
	return elapsed < event->previous ? elapsed : event->previous / 2;
}

uint64_t dither_sample(struct dither *dither, uint32_t index, uint64_t time, uint64_t period)
{
	struct dithered_event *event = &dither->events.items[index];

	if (period != event->opened_with)
		return period;
	period = time < event->drawn_at ? event->previous : event->period;
	if (event->drawn_at && time >= event->drawn_at) {
		period += period_cut_short(event);
		event->drawn_at = 0;
	}
	event->sampled_at = time;
	if (++event->samples == event->due_at)
		dither->due.items[dither->due.count++] = index;
	uint64_t wait =
		event->period * (MIN_SAMPLES_A_PERIOD + event->samples / SAMPLES_TO_LENGTHEN);
	dither->wait = dither->wait ? MIN(dither->wait, wait) : wait;
	return period;
}

uint64_t dither_redraw(struct dither *dither, struct sampler_ids ids)
{
	uint64_t wait = dither->wait;

	vector_each(index, &dither->due)
		event_redraw(dither, &dither->events.items[*index], &ids.items[*index]);
	dither->due.count = 0;
	dither->wait = 0;
	return wait + wait / 8;
}

void dither_free(struct dither *dither)
{
	vector_free(&dither->events);
	vector_free(&dither->due);
}
