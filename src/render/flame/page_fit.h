/* Packs a flame's stacks into the room that a page has, and gives up detail only if it must. */
#pragma once

#include "render/flame/flame.h"

/* Start as all zeros. */
struct page_fit {
	struct output packed;
	bool is_deflated;
	bool has_merged;
	uint32_t slice_count;
	uint64_t slice_length;
	struct notes notes; /* what was given up */
};

MUST_CHECK struct error *page_fit_make(struct page_fit *fit, const struct flame *flame,
				       size_t room);
void page_fit_free(struct page_fit *fit);
