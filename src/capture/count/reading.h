/* Counts as the kernel gives them, and their arithmetic. */
#pragma once

#include "kernel/proc.h"
#include "wire/count.h"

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
