#include "base/interner.h"

/* The index is keyed by hash; an entry whose hash is taken has the next free key. */
static uint32_t interner_search(const struct interner *interner, const void *data, size_t size,
				uint64_t *key)
{
	for (*key = hash_bytes(interner->index.seed, data, size);; ++*key) {
		uint32_t id = id_map_get(&interner->index, *key);

		if (id == NO_ID)
			return NO_ID;
		const struct bytes *entry = &interner->entries.items[id];
		if (entry->size == size && (size == 0 || memcmp(entry->data, data, size) == 0))
			return id;
	}
}

uint32_t interner_find(const struct interner *interner, const void *data, size_t size)
{
	uint64_t key;

	return interner_search(interner, data, size, &key);
}

struct error *interner_add(struct interner *interner, const void *data, size_t size, uint32_t *id)
{
	uint64_t key;

	if (!interner->index.slots)
		interner->index.seed = hash_seed();
	*id = interner_search(interner, data, size, &key);
	if (*id != NO_ID)
		return NULL;
	char *copy = arena_text_span(&interner->arena, data, size);
	TRY_ALLOCATE(copy);
	TRY(vector_reserve(&interner->entries, interner->entries.count + 1));
	*id = (uint32_t)interner->entries.count;
	TRY(id_map_set(&interner->index, key, *id));
	return vector_push(&interner->entries, (struct bytes){ (uint8_t *)copy, size });
}

void interner_free(struct interner *interner)
{
	vector_free(&interner->entries);
	id_map_free(&interner->index);
	arena_free(&interner->arena);
}
