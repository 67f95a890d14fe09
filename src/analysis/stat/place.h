/* The place that a reading is summed into, and its label. */
#pragma once

#include "analysis/stat/sheet.h"

struct stat_cpu {
	int socket, die, cluster, core, node;
	int cache_level, cache; /* of the cache that STAT_PER_CACHE groups by */
};

struct stat_cpus {
	VECTOR(struct stat_cpu) by_number; /* a CPU past the end is taken to be all zeros */
};

/* Has no padding, so it can be interned. */
struct place_key {
	int32_t grouping;
	int32_t ids[4]; /* most significant first */
};

struct stat_cpu stat_cpu_find(const struct stat_cpus *cpus, int cpu);
struct place_key place_key_make(enum stat_grouping grouping, const struct stat_cpus *cpus, int cpu,
				int tid);
int place_key_compare(const struct place_key *a, const struct place_key *b);
/* The place's strings go in the arena. */
MUST_CHECK struct error *place_describe(const struct place_key *key, const char *thread_name,
					struct arena *arena, struct stat_place *place);
