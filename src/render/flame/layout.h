/* The boxes of a flame graph that does not move. */
#pragma once

#include "render/flame/flame.h"

struct flame_box {
	uint32_t node, parent;
	uint32_t frame; /* NO_ID in the root */
	const char *name;
	uint32_t depth;
	double start, width; /* as shares of the whole */
	struct weight weight, base;
	double variance; /* of the difference of their periods */
};

struct flame_layout {
	VECTOR(struct flame_box) boxes; /* the root comes first */
	uint32_t depth; /* of the deepest */
};

/*
 * For the flame's first event, with no box under the least width. In a comparison each stack has
 * room for the larger of its two amounts, so what shrank or vanished shows. Starts from all zeros.
 */
MUST_CHECK struct error *flame_layout_make(struct flame_layout *layout, const struct flame *flame,
					   double min_width);
void flame_layout_free(struct flame_layout *layout);
