/* The place that a reading is summed into, its label, and how each grouping is laid out. */
#pragma once

#include "render/stat/tally.h"

/* Has no padding, so it can be interned. */
struct place_key {
	int32_t grouping;
	int32_t ids[4]; /* most significant first */
};

struct grouping_layout {
	const char *key; /* in JSON, and in the heading of CSV */
	const char *heading; /* above an interval's place and, for a set of CPUs, their number */
	int width; /* of the label in the table */
};

struct stat_cpu stat_cpu_find(const struct stat_cpus *cpus, int cpu);
struct place_key place_key_make(enum stat_grouping grouping, const struct stat_cpus *cpus, int cpu,
				int tid);
int place_key_compare(const struct place_key *a, const struct place_key *b);
/* The place's strings go in the arena. */
MUST_CHECK struct error *place_describe(const struct place_key *key, const char *thread_name,
					struct arena *arena, struct stat_place *place);

const struct grouping_layout *grouping_layout(enum stat_grouping grouping);

static inline bool grouping_shows_cpu_count(enum stat_grouping grouping)
{
	return grouping >= STAT_PER_CORE;
}
