/* Counts, and the one way in which stat, compare and the library scale and merge them. */
#pragma once

#include "base/common.h"

#define COUNT_PARTIAL_CAUSE \
	"the kernel removed counters at the exec of a privileged or unreadable program"

/* In the kernel's order. The times are in nanoseconds. */
struct count {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

/* The estimate for the whole time that the event was enabled; 0 if it never ran. */
static inline uint64_t count_scaled(struct count count)
{
	if (!count.running)
		return 0;
	if (count.running >= count.enabled)
		return count.value;
	unsigned __int128 scaled = (unsigned __int128)count.value * count.enabled / count.running;
	return (uint64_t)MIN(scaled, UINT64_MAX);
}

static inline struct count count_plus(struct count a, struct count b)
{
	return (struct count){ a.value + b.value, a.enabled + b.enabled, a.running + b.running };
}

static inline struct count count_minus(struct count a, struct count b)
{
	return (struct count){ a.value - b.value, a.enabled - b.enabled, a.running - b.running };
}

/* The counters of one event on several CPUs, threads or PMUs. All zeros is empty. */
struct count_sum {
	struct count total;
	double missed; /* the estimate of what the counters that ran missed while they waited */
	uint64_t never_ran; /* the enabled time of the other counters */
};

static inline void count_sum_add(struct count_sum *sum, struct count count)
{
	count.enabled = MAX(count.enabled, count.running);
	if (!count.running) {
		sum->total.enabled += count.enabled;
		sum->never_ran += count.enabled;
		return;
	}
	sum->total = count_plus(sum->total, count);
	sum->missed += (double)count.value * (double)(count.enabled - count.running) /
		       (double)count.running;
}

/*
 * A task has a counter on each of `core_kinds` kinds of core. All are enabled while it runs on any
 * of them, so they share one enabled time. `core_kinds` is 0 or 1 for any other sum.
 */
static inline uint64_t count_sum_enabled(const struct count_sum *sum, uint32_t core_kinds)
{
	return MAX(sum->total.enabled / MAX(core_kinds, 1), sum->total.running);
}

/*
 * The estimate for the whole enabled time; 0 if no counter ran. Each counter is scaled on its own,
 * and those that never ran are estimated from the rest. Kinds of core are scaled as one counter.
 */
static inline uint64_t count_sum_scaled(const struct count_sum *sum, uint32_t core_kinds)
{
	struct count total = sum->total;

	if (core_kinds > 1 || !total.running) {
		total.enabled = count_sum_enabled(sum, core_kinds);
		return count_scaled(total);
	}
	double missed = sum->missed + ((double)total.value + sum->missed) * (double)sum->never_ran /
					      (double)MAX(total.enabled - sum->never_ran, 1);
	return missed < (double)(UINT64_MAX - total.value) ? total.value + (uint64_t)missed :
							     UINT64_MAX;
}
