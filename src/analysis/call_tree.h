/*
 * The callers or callees of one entry of a histogram, grown a node at a time, so that a branch that
 * is never shown costs nothing.
 *
 * As in perf, a sample that was taken in the entry adds its whole stack. Any other sample that
 * passes through the entry adds the part from there on: from the outermost call toward the callees,
 * or from the innermost toward the callers. A tree only reads its histogram, so each thread can
 * have one of its own.
 */
#pragma once

#include "analysis/histogram.h"

#define CALL_TREE_ROOT 0

struct call_node {
	uint32_t parent; /* NO_ID in the root, which stands for no frame */
	uint32_t label; /* a frame key */
	struct weight weight;
	/* These are set by call_tree_expand(). */
	uint32_t first_child, child_count; /* next to each other, heaviest first */
	struct weight onward; /* what does not end here, whether or not a child shows it */

	struct strand *strands; /* NULL once it is expanded */
	uint32_t strand_count;
};

struct call_tree_options {
	enum tree_direction direction;
	/*
	 * A node is left out if it has less than this period, or this share of its parent's onward.
	 */
	uint64_t min_period;
	double min_share;
};

/* Start as { .histogram = histogram, .options = options }; the histogram must have been built with
 * `trees`. */
struct call_tree {
	const struct histogram *histogram;
	struct call_tree_options options;
	VECTOR(struct call_node) nodes;
	struct call_tree_scratch *scratch;
};

/* Makes it the tree of this entry, with its root expanded. */
MUST_CHECK struct error *call_tree_start(struct call_tree *tree, uint32_t entry);
/* Adds the node's children, unless that was done before. The nodes move. */
MUST_CHECK struct error *call_tree_expand(struct call_tree *tree, uint32_t node);
void call_tree_free(struct call_tree *tree);

/* Of an expanded node: the samples whose stacks end there. */
static inline struct weight call_node_own(const struct call_node *node)
{
	return weight_less(node->weight, node->onward);
}
