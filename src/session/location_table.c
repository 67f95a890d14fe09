#include "session/location_table.h"

#include "base/hash.h"
#include "base/memory.h"
#include "session/item.h"

enum { FIRST_SLOTS = 16 };

struct location_slot {
	uint64_t offset;
	struct location *location; /* NULL in a free slot. It is set last. */
};

struct location_slots {
	struct location_slots *smaller; /* kept, since a thread may still be looking there */
	uint64_t seed;
	size_t mask;
	struct location_slot items[];
};

struct location *location_table_find(const struct location_table *table, uint64_t offset,
				     bool is_return)
{
	const struct location_slots *slots = __atomic_load_n(&table->slots, __ATOMIC_ACQUIRE);

	if (!slots)
		return NULL;
	for (size_t at = hash_word(slots->seed, offset);; at++) {
		const struct location_slot *slot = &slots->items[at & slots->mask];
		struct location *location = __atomic_load_n(&slot->location, __ATOMIC_ACQUIRE);

		if (!location || (slot->offset == offset && location->is_return == is_return))
			return location;
	}
}

void location_table_prefetch(const struct location_table *table, uint64_t offset)
{
	const struct location_slots *slots = __atomic_load_n(&table->slots, __ATOMIC_ACQUIRE);

	if (slots)
		__builtin_prefetch(&slots->items[hash_word(slots->seed, offset) & slots->mask]);
}

static void slots_add(struct location_slots *slots, struct location_slot added)
{
	size_t at = hash_word(slots->seed, added.offset) & slots->mask;

	while (slots->items[at].location)
		at = (at + 1) & slots->mask;
	slots->items[at].offset = added.offset;
	__atomic_store_n(&slots->items[at].location, added.location, __ATOMIC_RELEASE);
}

static struct error *table_grow(struct location_table *table)
{
	struct location_slots *old = table->slots;
	size_t count = old ? 2 * (old->mask + 1) : FIRST_SLOTS;
	struct location_slots *slots =
		memory_for_table(1, sizeof(*slots) + count * sizeof(*slots->items));

	TRY_ALLOCATE(slots);
	*slots = (struct location_slots){ old, hash_seed(), count - 1 };
	for (size_t i = 0; old && i <= old->mask; i++) {
		if (old->items[i].location)
			slots_add(slots, old->items[i]);
	}
	__atomic_store_n(&table->slots, slots, __ATOMIC_RELEASE);
	return NULL;
}

struct error *location_table_add(struct location_table *table, struct location *location)
{
	if (!table->slots || table->count * 4 >= table->slots->mask * 3)
		TRY(table_grow(table));
	slots_add(table->slots, (struct location_slot){ location->offset, location });
	table->count++;
	return NULL;
}

void location_table_free(struct location_table *table)
{
	for (struct location_slots *slots; (slots = table->slots); free(slots))
		table->slots = slots->smaller;
}
