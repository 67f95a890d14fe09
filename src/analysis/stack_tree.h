/*
 * Stacks merged by the names of their frames. The tree copies all that it needs, so it outlives a
 * session, and the stacks of several recordings can meet in it.
 */
#pragma once

#include "analysis/diff_match.h"
#include "base/interner.h"

/* The flame graph's page lists these in the same order. */
enum frame_kind {
	FRAME_USER,
	FRAME_INLINED,
	FRAME_KERNEL,
	FRAME_JIT,
	FRAME_LANGUAGE,
	FRAME_UNNAMED,
	FRAME_CUT,
	FRAME_HEADING, /* not code, but what the stacks below it share: a thread's name, an event */
	FRAME_KIND_COUNT,
};

struct tree_frame {
	uint32_t name; /* in `texts` */
	enum frame_kind kind;
};

struct tree_place {
	uint32_t object, file; /* in `texts`; the file may be "" */
	uint32_t line;
};

/* Of all the instructions that were merged into a node, the one with the most period under it. */
struct hottest_place {
	uint32_t place;
	float weight; /* 0 if the node has no place */
};

/* Start as all zeros, but for the options. */
struct stack_tree {
	bool inlines; /* inlined functions are frames of their own */
	bool folded; /* only names tell frames apart, and none holds a ';' */
	bool has_places;

	const struct session *compared[SIDE_COUNT]; /* only grafts read them */
	struct interner overloads; /* the names that either of those shows with their parameters */
	struct interner texts; /* printable */
	VECTOR(struct tree_frame) frames;
	struct trie trie; /* of frames, outermost first */
	struct interner places; /* of struct tree_place */
	VECTOR(struct hottest_place) hottest; /* by node; it may be shorter than the trie */

	struct interner files;
	struct id_map frame_by_key;
	struct output scratch;
};

/* Before any graft, for each side: frames then get names that are equal in both sessions. */
MUST_CHECK struct error *stack_tree_compare(struct stack_tree *tree, enum side side,
					    struct session *session);
/* Interns any bytes as printable text. */
MUST_CHECK struct error *stack_tree_text(struct stack_tree *tree, const char *text, uint32_t *id);
/* The FRAME_HEADING of that name below the parent. */
MUST_CHECK struct error *stack_tree_heading(struct stack_tree *tree, uint32_t parent,
					    const char *name, uint32_t *node);
void stack_tree_free(struct stack_tree *tree);

/* At least 1: the root counts even while it is alone. */
static inline size_t stack_tree_size(const struct stack_tree *tree)
{
	return MAX(tree->trie.nodes.count, 1);
}

static inline struct bytes stack_tree_name(const struct stack_tree *tree, uint32_t frame)
{
	return tree->texts.entries.items[tree->frames.items[frame].name];
}

/* Brings the stacks of one profile into a tree. */
struct tree_merge;

MUST_CHECK struct error *tree_merge_open(struct stack_tree *tree, const struct profile *profile,
					 struct tree_merge **tree_merge);
/* The node in which the profile's stack ends, if it begins below `root`. */
MUST_CHECK struct error *tree_merge_stack(struct tree_merge *tree_merge, uint32_t root,
					  uint32_t stack, uint32_t *node);
void tree_merge_close(struct tree_merge *tree_merge);
DEFINE_CLEANUP(struct tree_merge, tree_merge_close)
