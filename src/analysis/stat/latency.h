/* Retire latencies, summed up so that any of the four figures can be had. All zeros is empty. */
#pragma once

#include "base/common.h"

enum latency_mode { LATENCY_MEAN, LATENCY_MINIMUM, LATENCY_MAXIMUM, LATENCY_LAST };

struct latency_summary {
	uint64_t count, total;
	uint64_t last_time;
	uint16_t minimum, maximum, last;
};

static inline struct latency_summary latency_summary_of(uint16_t cycles, uint64_t time)
{
	return (struct latency_summary){ 1, cycles, time, cycles, cycles, cycles };
}

static inline void latency_summary_add(struct latency_summary *sum, struct latency_summary more)
{
	if (!more.count)
		return;
	sum->minimum = sum->count ? MIN(sum->minimum, more.minimum) : more.minimum;
	sum->maximum = MAX(sum->maximum, more.maximum);
	if (more.last_time >= sum->last_time) {
		sum->last_time = more.last_time;
		sum->last = more.last;
	}
	sum->count += more.count;
	sum->total += more.total;
}

/* The summary must not be empty. */
static inline double latency_summary_figure(const struct latency_summary *summary,
					    enum latency_mode mode)
{
	const double figures[] = { (double)summary->total / (double)summary->count,
				   summary->minimum, summary->maximum, summary->last };

	return figures[mode];
}
