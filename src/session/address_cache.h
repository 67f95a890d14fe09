/* One worker's private cache from an address to its location, and so to its unwind rule. */
#pragma once

#include "session/dso_set.h"

#define ADDRESS_CACHE_BITS 15

struct address_cache_entry {
	uint64_t address;
	uint32_t tag; /* the space's lineage, and whether it is a return address */
	uint32_t version; /* the first version of the space for which the entry holds */
	struct location_state *location;
};

struct address_cache {
	struct address_cache_entry entries[1 << ADDRESS_CACHE_BITS];
};

static inline uint32_t address_cache_tag(const struct address_space *space, bool is_return)
{
	return space->lineage << 1 | is_return;
}

static inline struct address_cache_entry *address_cache_entry(struct address_cache *address_cache,
							      uint32_t tag, uint64_t address)
{
	return &address_cache->entries[(address + tag) * 0x9e3779b97f4a7c15 >>
				       (64 - ADDRESS_CACHE_BITS)];
}

static inline bool address_cache_entry_holds(const struct address_cache_entry *entry,
					     const struct address_space *space, uint32_t tag,
					     uint64_t address)
{
	return entry->address == address && entry->tag == tag && entry->version <= space->version;
}

/* Starts to fetch what address_cache_find() will need, after the entry, for a sample's ip. */
void address_cache_prefetch(struct address_cache *address_cache, const struct address_space *space,
			    uint64_t ip);

struct location_state *address_cache_fill(struct address_cache *address_cache,
					  const struct address_space *space, uint64_t address,
					  bool is_return, bool *failed);

/* NULL if nothing is mapped there, or if memory runs out, which sets *failed. */
static inline struct location_state *address_cache_find(struct address_cache *address_cache,
							const struct address_space *space,
							uint64_t address, bool is_return,
							bool *failed)
{
	uint32_t tag = address_cache_tag(space, is_return);
	const struct address_cache_entry *entry = address_cache_entry(address_cache, tag, address);

	if (LIKELY(address_cache_entry_holds(entry, space, tag, address)))
		return entry->location;
	return address_cache_fill(address_cache, space, address, is_return, failed);
}
