#include "session/address_cache.h"

struct location_state *address_cache_fill(struct address_cache *address_cache,
					  const struct address_space *space, uint64_t address,
					  bool is_return, bool *failed)
{
	const struct mapping *mapping = address_space_find(space, address - is_return);
	uint32_t tag = address_cache_tag(space, is_return);

	if (!mapping)
		return NULL;
	struct location_state *location =
		dso_locate(mapping->dso, address - mapping->bias, is_return);
	if (location)
		*address_cache_entry(address_cache, tag, address) =
			(struct address_cache_entry){ address, tag, space->version, location };
	*failed |= !location;
	return location;
}

void address_cache_prefetch(struct address_cache *address_cache, const struct address_space *space,
			    uint64_t ip)
{
	uint32_t tag = address_cache_tag(space, false);
	const struct address_cache_entry *entry = address_cache_entry(address_cache, tag, ip);
	const struct mapping *mapping;

	if (address_cache_entry_holds(entry, space, tag, ip))
		__builtin_prefetch(entry->location);
	else if ((mapping = address_space_find(space, ip)))
		location_table_prefetch(&mapping->dso->locations, ip - mapping->bias);
}
