#include "profile/locator.h"

struct location_state *locator_fill(struct locator *locator, const struct space *space,
				    uint64_t address, bool is_return, bool *failed)
{
	const struct mapping *mapping = space_find(space, address - is_return);
	uint32_t tag = locator_tag(space, is_return);

	if (!mapping)
		return NULL;
	struct location_state *location =
		module_locate(mapping->module, address - mapping->bias, is_return);
	if (location)
		*locator_entry(locator, tag, address) =
			(struct locator_entry){ address, tag, space->version, location };
	*failed |= !location;
	return location;
}
