#include "analysis/why/paths.h"

enum { MOST_PERCENT = 60 };

struct error *path_tree_step(struct path_tree *tree, uint32_t *node, uint32_t name, uint64_t time)
{
	TRY(trie_child(&tree->trie, *node, name, node));
	TRY(vector_extend(&tree->times, tree->trie.nodes.count));
	tree->times.items[*node] += time;
	return NULL;
}

struct error *path_tree_add_callers(struct path_tree *tree, uint32_t node,
				    struct named_stacks *stacks, size_t first, uint64_t time)
{
	enum code_origin origin = MAX(stacks->frames.items[stacks->site].origin, CODE_KERNEL);
	uint32_t unnamed, last = first ? stacks->frames.items[first - 1].name : NO_ID;
	size_t end = stacks->frames.count;

	TRY(interner_add_text(&stacks->names, WHY_UNNAMED, &unnamed));
	while (end > first && (stacks->frames.items[end - 1].is_unnamed ||
			       stacks->frames.items[end - 1].origin < origin))
		end--;
	for (size_t i = first, added = 0; i < end && added < WHY_MAX_PATH; i++) {
		const struct named_frame *frame = &stacks->frames.items[i];
		uint32_t name = frame->is_unnamed ? unnamed : frame->name;

		/* Recursion would fill the line with one name. */
		if (frame->origin < origin || name == last)
			continue;
		TRY(path_tree_step(tree, &node, name, time));
		last = name;
		added++;
	}
	return NULL;
}

struct why_path path_tree_path(const struct path_tree *tree, const struct interner *names,
			       uint32_t node)
{
	struct why_path path = { .time = tree->times.items[node] };

	for (; node != TRIE_ROOT && path.length < WHY_MAX_PATH;
	     node = trie_parent(&tree->trie, node))
		path.names[path.length++] = interner_get(names, trie_value(&tree->trie, node));
	return path;
}

static void path_reverse(struct why_path *path)
{
	for (size_t i = 0; i < path->length / 2; i++) {
		const char *name = path->names[i];

		path->names[i] = path->names[path->length - 1 - i];
		path->names[path->length - 1 - i] = name;
	}
}

static int path_compare(const void *left, const void *right)
{
	const struct why_path *a = left, *b = right;
	int order = COMPARE(b->time, a->time);

	for (size_t i = 0; !order && i < MIN(a->length, b->length); i++)
		order = strcmp(a->names[i], b->names[i]);
	return order;
}

struct branch {
	uint64_t min_time; /* for its children */
	uint64_t taken; /* the time of the children that have that much */
	uint32_t depth;
	bool is_large, goes_on;
};

struct error *path_tree_choose(const struct path_tree *tree, const struct interner *names,
			       uint64_t min_time, unsigned min_percent, struct why_paths *paths)
{
	AUTO_FREE struct branch *branches = calloc(tree->times.count + 1, sizeof(*branches));

	TRY_ALLOCATE(branches);
	branches[TRIE_ROOT] = (struct branch){ min_time, .goes_on = true };
	for (uint32_t node = TRIE_ROOT + 1; node < tree->times.count; node++) {
		struct branch *parent = &branches[trie_parent(&tree->trie, node)];
		uint64_t time = tree->times.items[node];

		branches[node] = (struct branch){
			parent->depth ? parent->min_time : MAX(min_time, time / 100 * min_percent),
			.depth = parent->depth + 1, .is_large = time >= parent->min_time
		};
		parent->taken += branches[node].is_large ? time : 0;
	}
	for (uint32_t node = TRIE_ROOT + 1; node < tree->times.count; node++) {
		struct branch *branch = &branches[node];

		if (!branch->is_large || !branches[trie_parent(&tree->trie, node)].goes_on)
			continue;
		branch->goes_on = branch->depth < WHY_MAX_PATH &&
				  branch->taken > tree->times.items[node] / 100 * MOST_PERCENT;
		if (branch->goes_on)
			continue;
		TRY(vector_push(&paths->list, path_tree_path(tree, names, node)));
		path_reverse(vector_last(&paths->list));
	}
	vector_sort(&paths->list, path_compare);
	return NULL;
}

void path_tree_free(struct path_tree *tree)
{
	trie_free(&tree->trie);
	vector_free(&tree->times);
}
