#include "base/id_map.h"

#include <string.h>

#include "base/memory.h"

static struct error *id_map_grow(struct id_map *map)
{
	size_t old_size = map->slots ? map->mask + 1 : 0;
	size_t size = MAX(old_size * 2, 16);
	struct id_map larger = { .mask = size - 1, .count = map->count, .seed = hash_seed() };

	TRY_ALLOCATE(larger.slots = memory_for_table(size, sizeof(*larger.slots)));
	for (size_t i = 0; i < old_size; i++) {
		if (map->slots[i].id_plus_one)
			*id_map_probe(&larger, map->slots[i].key) = map->slots[i];
	}
	free(map->slots);
	*map = larger;
	return NULL;
}

struct error *id_map_set(struct id_map *map, uint64_t key, uint32_t id)
{
	if (!map->slots || map->count * 3 >= map->mask * 2)
		TRY(id_map_grow(map));
	struct id_slot *slot = id_map_probe(map, key);
	map->count += !slot->id_plus_one;
	*slot = (struct id_slot){ .key = key, .id_plus_one = id + 1 };
	return NULL;
}

void id_map_remove(struct id_map *map, uint64_t key)
{
	if (id_map_get(map, key) == NO_ID)
		return;
	size_t hole = (size_t)(id_map_probe(map, key) - map->slots);

	/* Pull back each later key whose probe passes the hole, so that no tombstone is needed. */
	for (size_t at = (hole + 1) & map->mask; map->slots[at].id_plus_one;
	     at = (at + 1) & map->mask) {
		size_t home = hash_word(map->seed, map->slots[at].key);

		if (((at - home) & map->mask) >= ((at - hole) & map->mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].id_plus_one = 0;
	map->count--;
}

void id_map_clear(struct id_map *map)
{
	if (map->count > 0)
		memset(map->slots, 0, (map->mask + 1) * sizeof(*map->slots));
	map->count = 0;
}

void id_map_free(struct id_map *map)
{
	free(map->slots);
	*map = (struct id_map){ 0 };
}
