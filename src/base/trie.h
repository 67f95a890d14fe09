/*
 * Interns sequences of ids as (parent, value), so that sequences share their common beginning.
 * Nodes are numbered in order of first sight: a parent is always below its children, and one
 * backward pass over the nodes sums every subtree. All zeros is an empty trie. One thread.
 */
#pragma once

#include "base/hash.h"
#include "base/vector.h"

/* The empty sequence. Its node, which exists once any other does, holds NO_ID twice. */
#define TRIE_ROOT 0

struct trie_node {
	uint32_t parent;
	uint32_t value;
};

struct trie {
	VECTOR(struct trie_node) nodes;
	uint32_t *slots; /* node ids; TRIE_ROOT in a free slot */
	size_t mask, hashed;
	uint64_t seed;
};

/* The node for `parent`'s sequence followed by `value`, made if it is new. */
MUST_CHECK struct error *trie_child(struct trie *trie, uint32_t parent, uint32_t value,
				    uint32_t *child);
/* A sequence, outermost first. The first `known` steps have their nodes. */
struct trie_path {
	struct trie_step {
		uint32_t value, node;
	} * steps;
	uint32_t length, known;
};

#define TRIE_MAX_PATHS 32

/*
 * Follows each path as far as the trie has it. A search in a large trie is a chain of cache misses,
 * so the paths are taken side by side.
 */
void trie_follow(const struct trie *trie, struct trie_path *paths, size_t count);
/* Frees the index: from then on nodes can only be read. */
void trie_seal(struct trie *trie);
void trie_free(struct trie *trie);

static inline uint32_t trie_parent(const struct trie *trie, uint32_t node)
{
	return trie->nodes.items[node].parent;
}

static inline uint32_t trie_value(const struct trie *trie, uint32_t node)
{
	return trie->nodes.items[node].value;
}

static inline uint32_t trie_path_node(const struct trie_path *path)
{
	return path->known ? path->steps[path->known - 1].node : TRIE_ROOT;
}
