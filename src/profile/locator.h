/* One worker's private cache from an address in a space to its location, and so to its rule. */
#pragma once

#include "profile/module_set.h"

#define LOCATOR_BITS 15

struct locator_entry {
	uint64_t address;
	uint32_t tag; /* the space's lineage, and whether it is a return address */
	uint32_t version; /* of the space, from which on the entry holds */
	struct location_state *location;
};

struct locator {
	struct locator_entry entries[1 << LOCATOR_BITS];
};

static inline uint32_t locator_tag(const struct space *space, bool is_return)
{
	return space->lineage << 1 | is_return;
}

static inline struct locator_entry *locator_entry(struct locator *locator, uint32_t tag,
						  uint64_t address)
{
	return &locator->entries[(address + tag) * 0x9e3779b97f4a7c15 >> (64 - LOCATOR_BITS)];
}

struct location_state *locator_fill(struct locator *locator, const struct space *space,
				    uint64_t address, bool is_return, bool *failed);

/* NULL if nothing is mapped there, or if memory runs out, which sets *failed. */
static inline struct location_state *locator_find(struct locator *locator,
						  const struct space *space, uint64_t address,
						  bool is_return, bool *failed)
{
	uint32_t tag = locator_tag(space, is_return);
	const struct locator_entry *entry = locator_entry(locator, tag, address);

	if (LIKELY(entry->address == address && entry->tag == tag &&
		   entry->version <= space->version))
		return entry->location;
	return locator_fill(locator, space, address, is_return, failed);
}
