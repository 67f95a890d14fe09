/* The stacks that a page holds: all of a flame's, or with the rare ones merged. */
#pragma once

#include "render/flame/flame.h"

struct page_node {
	uint32_t parent; /* below the node's own number */
	uint32_t frame; /* the tree's count of frames stands for merged callees */
	uint32_t place_plus_one;
};

struct page_row {
	struct flame_row row;
	double variance;
};

struct page_table {
	VECTOR(struct page_row) rows;
	uint32_t slice; /* of the latest row */
	struct id_map row_by_key; /* the rows of that slice */
};

/* The last two keep each function's figures exact. Their rows have a frame in place of a node. */
enum page_table_kind {
	PAGE_STACKS,
	PAGE_MERGED_SELF, /* the function in which a merged stack ends */
	PAGE_MERGED_TOTAL, /* each function that only the merged part of a stack has */
	PAGE_TABLE_COUNT,
};

/* Start as { flame }. */
struct page_stacks {
	const struct flame *flame;
	VECTOR(struct page_node) nodes;
	uint32_t *node_of; /* by the tree's node */
	struct page_table tables[SIDE_COUNT][PAGE_TABLE_COUNT];
	uint64_t merged_samples; /* of the subject */
	uint32_t slice_shift; /* a slice here is 2 to this power of the flame's */
};

static inline const struct flame_side *flame_side(const struct flame *flame, enum side side)
{
	return side == SIDE_AFTER ? &flame->subject : &flame->base;
}

/* The callees of a node that each have under `min_share` of every event become one node. */
MUST_CHECK struct error *page_stacks_fill(struct page_stacks *stacks, double min_share);
uint32_t page_stacks_slice_count(const struct page_stacks *stacks);
MUST_CHECK struct error *page_stacks_join_slices(struct page_stacks *stacks, uint32_t shift);
/* Leaves them as they started. */
void page_stacks_free(struct page_stacks *stacks);

/* Appends the numbers that page/unpack.js reads. */
MUST_CHECK struct error *page_stacks_pack(const struct page_stacks *stacks, struct output *output);
