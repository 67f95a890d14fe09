/*
 * A profile summed into entries: one for each context (task and detail) and entry key (place in
 * code). The cost follows the number of distinct stacks, not of samples. Once built, any thread may
 * read.
 */
#pragma once

#include "analysis/histogram_options.h"

struct hist_counts {
	struct weight self; /* of the samples that were taken there */
	struct weight total; /* of those that have it anywhere on the stack, each counted once */
};

static inline struct weight weight_less(struct weight whole, struct weight part)
{
	return (struct weight){ whole.samples - part.samples, whole.period - part.period };
}

enum tree_direction { TOWARD_CALLEES, TOWARD_CALLERS };

struct hist_entry {
	const struct task *task; /* the latest of those that share the entry */
	uint32_t detail; /* the first of those */
	uint32_t frame_key;
	uint32_t reach[2]; /* by direction: the frames in the longest path of its call tree */
	uint32_t last_visit, last_leaf; /* the heads of its lists of nodes and leaves, or NO_ID */
	uint16_t cpu_mode; /* of a sample that was taken there, or 0 */
};

/*
 * Each context has a tree of paths. Nodes are numbered in preorder, so the nodes from one's own
 * number up to its `end` are its subtree.
 */
struct path_node {
	uint32_t parent; /* NO_ID in a root, which stands for no frame */
	uint32_t end;
	uint32_t label; /* a frame key */
	uint32_t earlier_visit; /* the previous node that belongs to the same entry, or NO_ID */
	struct weight weight; /* of the subtree */
};

/* The samples of one entry whose stack is one path. */
struct leaf_path {
	uint32_t node, entry;
	uint32_t earlier_leaf; /* of the same entry, or NO_ID */
	struct weight weight;
};

struct histogram {
	const struct frame_keys *frame_keys;
	uint32_t column_count;
	VECTOR(struct hist_entry) entries;
	VECTOR(struct hist_counts) counts; /* histogram_counts() finds one */
	VECTOR(uint32_t) entry_of_row; /* for each of the profile's rows; NO_ID if left out */
	VECTOR(struct path_node) nodes;
	VECTOR(struct leaf_path) leaves;
};

/* The frame keys must be up to date, and outlast the histogram. It is to be freed even after an
 * error. */
MUST_CHECK struct error *histogram_build(struct histogram *histogram, const struct profile *profile,
					 const struct frame_keys *frame_keys,
					 const struct histogram_options *options);
void histogram_free(struct histogram *histogram);

static inline struct hist_counts *histogram_counts(const struct histogram *histogram,
						   uint32_t entry, uint32_t column)
{
	return &histogram->counts.items[(size_t)entry * histogram->column_count + column];
}

static inline const struct frame_key *histogram_frame_key(const struct histogram *histogram,
							  uint32_t entry)
{
	return &histogram->frame_keys->list.items[histogram->entries.items[entry].frame_key];
}

/*
 * For a loop that is at the first of `count` entries, in an order of its own. Each name is four
 * dependent cache misses away, so each step of that chain is fetched ahead of the next.
 */
void histogram_prefetch(const struct histogram *histogram, const uint32_t *entries, size_t count);
