/* An address space as the unwinder sees it: a rule for each address. Any thread, with its own
 * cache. */
#pragma once

#include "session/address_cache.h"
#include "unwind/walk.h"

struct code_view {
	struct walk_code code;
	struct address_cache *cache;
	const struct address_space *space;
	bool failed; /* memory ran out */
};

struct code_view code_view_of(struct address_cache *cache, const struct address_space *space);

/* For a frame that has a rule, from a walk over a view. */
static inline const struct location *walk_frame_location(const struct walk_frame *frame)
{
	return &CONTAINER_OF(frame->rule, struct location_state, rule)->location;
}
