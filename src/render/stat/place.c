#include "render/stat/place.h"

static const struct {
	const char *label_format; /* takes as many of a key's ids as it needs */
	struct grouping_layout layout;
} groupings[] = {
	[STAT_IN_ALL] = { "%.0d", { NULL, "", 0 } },
	[STAT_PER_THREAD] = { NULL, { "thread", "             comm-pid     ", 25 } },
	[STAT_PER_CPU] = { "CPU%d", { "cpu", " CPU       ", 10 } },
	[STAT_PER_CORE] = { "S%d-D%d-C%d", { "core", " core            cpus", 15 } },
	[STAT_PER_CACHE] = { "S%d-D%d-L%d-ID%d", { "cache", " cache               cpus", 19 } },
	[STAT_PER_CLUSTER] = { "S%d-D%d-CLS%d", { "cluster", " cluster           cpus", 17 } },
	[STAT_PER_DIE] = { "S%d-D%d", { "die", " die          cpus", 12 } },
	[STAT_PER_SOCKET] = { "S%d", { "socket", " socket cpus", 6 } },
	[STAT_PER_NODE] = { "N%d", { "node", " node   cpus", 6 } },
};

const struct grouping_layout *grouping_layout(enum stat_grouping grouping)
{
	return &groupings[grouping].layout;
}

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
		place->label = arena_format(arena, groupings[key->grouping].label_format, ids[0],
					    ids[1], ids[2], ids[3]);
	TRY_ALLOCATE(place->label);
	return NULL;
}
