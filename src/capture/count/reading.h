/* Counts as the kernel gives them, and their arithmetic. */
#pragma once

#include "kernel/proc.h"

/* In the kernel's order. The times are in nanoseconds. */
struct count {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

/* One event on one CPU or thread. It keeps its count when the CPU leaves or the thread exits. */
struct reading {
	uint32_t event; /* in the plan */
	int cpu; /* or -1 */
	int tid; /* or -1 */
	char comm[COMM_SIZE]; /* if the target is per_thread */
	struct count count; /* since the opening, or the last reset */
};

/* Readings are only ever appended, so an index names the same one for the whole run. */
struct readings {
	const struct reading *items;
	size_t count;
};

/* The estimate for the whole time that the event was enabled; 0 if it never ran. */
static inline uint64_t count_scaled(struct count count)
{
	if (!count.running)
		return 0;
	if (count.running >= count.enabled)
		return count.value;
	return (uint64_t)((unsigned __int128)count.value * count.enabled / count.running);
}

static inline struct count count_plus(struct count a, struct count b)
{
	return (struct count){ a.value + b.value, a.enabled + b.enabled, a.running + b.running };
}

static inline struct count count_minus(struct count a, struct count b)
{
	return (struct count){ a.value - b.value, a.enabled - b.enabled, a.running - b.running };
}
