#include "analysis/stat/place.h"

/* Each takes as many of a key's ids as it needs. */
static const char *const label_formats[] = {
	[STAT_IN_ALL] = "%.0d",
	[STAT_PER_CPU] = "CPU%d",
	[STAT_PER_CORE] = "S%d-D%d-C%d",
	[STAT_PER_CACHE] = "S%d-D%d-L%d-ID%d",
	[STAT_PER_CLUSTER] = "S%d-D%d-CLS%d",
	[STAT_PER_DIE] = "S%d-D%d",
	[STAT_PER_SOCKET] = "S%d",
	[STAT_PER_NODE] = "N%d",
};

struct stat_cpu stat_cpu_find(const struct stat_cpus *cpus, int cpu)
{
	if (!cpus || cpu < 0 || (size_t)cpu >= cpus->by_number.count)
		return (struct stat_cpu){ 0 };
	return cpus->by_number.items[cpu];
}

struct place_key place_key_make(enum stat_grouping grouping, const struct stat_cpus *cpus, int cpu,
				int tid)
{
	struct stat_cpu at = stat_cpu_find(cpus, cpu);
	const struct place_key keys[] = {
		{ STAT_IN_ALL },
		{ STAT_PER_THREAD, { tid } },
		{ STAT_PER_CPU, { cpu } },
		{ STAT_PER_CORE, { at.socket, at.die, at.core } },
		{ STAT_PER_CACHE, { at.socket, at.die, at.cache_level, at.cache } },
		{ STAT_PER_CLUSTER, { at.socket, at.die, at.cluster } },
		{ STAT_PER_DIE, { at.socket, at.die } },
		{ STAT_PER_SOCKET, { at.socket } },
		{ STAT_PER_NODE, { at.node } },
	};

	return keys[grouping];
}

int place_key_compare(const struct place_key *a, const struct place_key *b)
{
	int order = COMPARE(a->grouping, b->grouping);

	for (size_t i = 0; !order && i < COUNT_OF(a->ids); i++)
		order = COMPARE(a->ids[i], b->ids[i]);
	return order;
}

struct error *place_describe(const struct place_key *key, const char *thread_name,
			     struct arena *arena, struct stat_place *place)
{
	const int32_t *ids = key->ids;
	bool numbered = key->grouping == STAT_PER_THREAD || key->grouping == STAT_PER_CPU;

	*place = (struct stat_place){ .number = numbered ? ids[0] : -1 };
	TRY_ALLOCATE(place->thread_name = arena_text(arena, thread_name ? thread_name : "unknown"));
	if (key->grouping == STAT_PER_THREAD)
		place->label = arena_format(arena, "%s-%d", place->thread_name, ids[0]);
	else
		place->label = arena_format(arena, label_formats[key->grouping], ids[0], ids[1],
					    ids[2], ids[3]);
	TRY_ALLOCATE(place->label);
	return NULL;
}
