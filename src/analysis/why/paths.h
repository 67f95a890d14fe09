/* Finds the few paths that hold most of the time, among many that begin alike. */
#pragma once

#include "analysis/why/stacks.h"

/* All zeros is empty. */
struct path_tree {
	struct trie trie; /* of names */
	VECTOR(uint64_t) times; /* by node, with all that is below it */
};

/* Adds time to the child of `*node` that has the name, and moves to that child. */
MUST_CHECK struct error *path_tree_step(struct path_tree *tree, uint32_t *node, uint32_t name,
					uint64_t time);
/*
 * Adds below `node` those frames of the stack that was read last, from `first` outwards, that are
 * as close to the program as its site is.
 */
MUST_CHECK struct error *path_tree_add_callers(struct path_tree *tree, uint32_t node,
					       struct named_stacks *stacks, size_t first,
					       uint64_t time);
/*
 * A path goes on for as long as most of its time takes branches of at least `min_time`, and of at
 * least `min_percent` of its first frame's time.
 */
MUST_CHECK struct error *path_tree_choose(const struct path_tree *tree,
					  const struct interner *names, uint64_t min_time,
					  unsigned min_percent, struct why_paths *paths);
/* The names from the node towards the root, as many as fit. */
struct why_path path_tree_path(const struct path_tree *tree, const struct interner *names,
			       uint32_t node);
void path_tree_free(struct path_tree *tree);
