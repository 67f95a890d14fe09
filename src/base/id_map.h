/* A map from 64-bit keys to dense ids, by open addressing. All zeros is an empty map. */
#pragma once

#include "base/error.h"
#include "base/hash.h"
#include "base/vector.h"

struct id_slot {
	uint64_t key;
	uint32_t id_plus_one; /* 0 in a free slot */
} __attribute__((packed, aligned(4)));

struct id_map {
	struct id_slot *slots;
	size_t mask; /* the number of slots, a power of two, less one */
	size_t count;
	uint64_t seed;
};

static inline uint64_t id_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

/* The slot that holds the key, or the free one where it belongs. The map must have slots. */
static inline struct id_slot *id_map_probe(const struct id_map *map, uint64_t key)
{
	size_t at = hash_word(map->seed, key) & map->mask;

	while (map->slots[at].id_plus_one && map->slots[at].key != key)
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

/* NO_ID if the key is absent. Any number of threads may look while none writes. */
static inline uint32_t id_map_get(const struct id_map *map, uint64_t key)
{
	return map->slots ? id_map_probe(map, key)->id_plus_one - 1 : NO_ID;
}

/* Adds the key or replaces its id, which must not be NO_ID. */
MUST_CHECK struct error *id_map_set(struct id_map *map, uint64_t key, uint32_t id);
void id_map_remove(struct id_map *map, uint64_t key);
/* Removes every key, and keeps the room. */
void id_map_clear(struct id_map *map);
void id_map_free(struct id_map *map);

/*
 * For a map of indexes into a vector: sets `*index` to the key's. For a new key, the item that
 * follows is pushed first. Gives a struct error *, and evaluates the other arguments twice.
 */
#define id_map_index(map, key, vector, index, ...)      \
	((*(index) = id_map_get(map, key)) != NO_ID ?   \
		 NULL :                                 \
		 (*(index) = (uint32_t)(vector)->count, \
		  vector_push(vector, __VA_ARGS__) ?: id_map_set(map, key, *(index))))
