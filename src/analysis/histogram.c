/*
 * Rows are summed a batch at a time. A batch's stacks of locations become a trie of frame keys,
 * which is then numbered in preorder: "is this entry already on the stack?" becomes one comparison.
 */
#include "analysis/histogram.h"

#include "analysis/row_batches.h"
#include "base/memory.h"

struct entry_key_state {
	uint32_t entry_plus_one; /* stale unless it is among the current context's entries */
	uint32_t open_until; /* the end of the last outermost node of this entry key, as a serial */
};

struct builder {
	struct histogram *histogram;
	const struct profile *profile;
	const struct histogram_options *options;
	struct row_batches batches;
	VECTOR(struct entry_key_state) entry_keys; /* by frame key */

	struct row_context context;
	uint32_t first_entry; /* of the context */
	uint32_t column;

	/*
	 * A serial is a number in the batch plus `base`, so what earlier batches left is too low.
	 */
	uint32_t base;
	VECTOR(uint32_t) path_of_stack; /* serials */
	VECTOR(uint32_t) pending; /* stack nodes on the way to one whose path is known */
	struct trie paths;
	VECTOR(uint32_t) leaf_of_path; /* the latest, plus one */
	VECTOR(uint32_t) places; /* by path: the size of its subtree, and then its node */
};

static void builder_free(struct builder *builder)
{
	row_batches_free(&builder->batches);
	vector_free(&builder->entry_keys);
	vector_free(&builder->path_of_stack);
	vector_free(&builder->pending);
	trie_free(&builder->paths);
	vector_free(&builder->leaf_of_path);
	vector_free(&builder->places);
}

static const struct frame_key *frame_key_at(const struct builder *builder, uint32_t id)
{
	return &builder->histogram->frame_keys->list.items[id];
}

static struct error *entry_find(struct builder *builder, uint32_t entry_key, uint32_t *id)
{
	struct histogram *histogram = builder->histogram;
	struct entry_key_state *state = &builder->entry_keys.items[entry_key];

	if (state->entry_plus_one <= builder->first_entry) {
		TRY(vector_push(&histogram->entries,
				(struct hist_entry){ .task = builder->context.task,
						     .detail = builder->context.detail,
						     .frame_key = entry_key,
						     .last_visit = NO_ID,
						     .last_leaf = NO_ID }));
		TRY(vector_extend(&histogram->counts,
				  histogram->entries.count * histogram->column_count));
		state->entry_plus_one = (uint32_t)histogram->entries.count;
	}
	*id = state->entry_plus_one - 1;
	return NULL;
}

static struct error *path_find(struct builder *builder, uint32_t stack, uint32_t *path)
{
	const struct trie *stacks = &builder->profile->stacks;
	const struct frame_keys *frame_keys = builder->histogram->frame_keys;
	uint32_t *known = builder->path_of_stack.items;

	for (; stack != TRIE_ROOT && known[stack] <= builder->base;
	     stack = trie_parent(stacks, stack))
		TRY(vector_push(&builder->pending, stack));
	*path = stack == TRIE_ROOT ? TRIE_ROOT : known[stack] - builder->base;
	while (builder->pending.count > 0) {
		stack = builder->pending.items[--builder->pending.count];
		struct location_frame_keys run =
			frame_keys->by_location.items[trie_value(stacks, stack)];

		for (uint32_t i = run.first; i < run.first + run.count; i++)
			TRY(trie_child(&builder->paths, *path, frame_keys->frames.items[i], path));
		known[stack] = builder->base + *path;
	}
	return NULL;
}

static bool path_has_entry_key(const struct builder *builder, uint32_t path, uint32_t entry_key)
{
	for (; path != TRIE_ROOT; path = trie_parent(&builder->paths, path)) {
		if (frame_key_at(builder, trie_value(&builder->paths, path))->entry_key ==
		    entry_key)
			return true;
	}
	return false;
}

/* Until the batch is laid out, a leaf's `node` is a node of the trie. */
static struct error *leaf_add(struct builder *builder, uint32_t path, uint32_t entry,
			      struct weight weight)
{
	struct histogram *histogram = builder->histogram;

	TRY(vector_extend(&builder->leaf_of_path, (size_t)path + 1));
	uint32_t *latest = &builder->leaf_of_path.items[path];
	if (*latest == 0 || histogram->leaves.items[*latest - 1].entry != entry) {
		TRY(vector_push(&histogram->leaves,
				(struct leaf_path){ .node = path, .entry = entry }));
		*latest = (uint32_t)histogram->leaves.count;
	}
	weight_add(&histogram->leaves.items[*latest - 1].weight, weight);
	return NULL;
}

static bool builder_keeps_trees(const struct builder *builder)
{
	return builder->options->trees && builder->column == 0;
}

static struct error *row_add(struct builder *builder, uint32_t index)
{
	struct histogram *histogram = builder->histogram;
	const struct profile_row *row = &builder->profile->rows.items[index];
	uint32_t entry_key =
		frame_key_at(builder, histogram->frame_keys->by_location.items[row->location].own)
			->entry_key;
	uint32_t entry, path;

	TRY(entry_find(builder, entry_key, &entry));
	histogram->entry_of_row.items[index] = entry;
	histogram->entries.items[entry].cpu_mode = row->cpu_mode;
	struct hist_counts *counts = histogram_counts(histogram, entry, builder->column);
	weight_add(&counts->self, row->weight);
	if (!builder->options->children)
		counts->total = counts->self;
	if (!builder->options->children && !builder_keeps_trees(builder))
		return NULL;
	TRY(path_find(builder, row->stack, &path));
	/* A precise sample's ip can be in another function than the one where its stack starts. */
	if (builder->options->children && !path_has_entry_key(builder, path, entry_key))
		weight_add(&counts->total, row->weight);
	return leaf_add(builder, path, entry, row->weight);
}

/*
 * A parent comes before its children, so one pass back sums subtrees and one on places them. A
 * node's `end` grows as its children are placed, and its `earlier_visit` holds its entry key for
 * now.
 */
static struct error *nodes_append(struct builder *builder, uint32_t root, uint32_t count)
{
	struct histogram *histogram = builder->histogram;

	builder->places.count = 0;
	TRY(vector_extend(&builder->places, count));
	TRY(vector_reserve(&histogram->nodes, (size_t)root + count));
	memory_expect_filling(histogram->nodes.items + root, count * sizeof(struct path_node));
	histogram->nodes.count += count;

	uint32_t *places = builder->places.items;
	struct path_node *nodes = histogram->nodes.items;
	for (uint32_t path = count - 1; path > TRIE_ROOT; path--)
		places[trie_parent(&builder->paths, path)] += ++places[path];
	places[TRIE_ROOT] = root;
	nodes[root] = (struct path_node){ NO_ID, root + 1, NO_ID, NO_ID };
	for (uint32_t path = 1; path < count; path++) {
		const struct frame_key *frame_key =
			frame_key_at(builder, trie_value(&builder->paths, path));
		uint32_t parent = places[trie_parent(&builder->paths, path)],
			 node = nodes[parent].end;

		nodes[parent].end += places[path];
		nodes[node] = (struct path_node){ parent, node + 1, frame_key->label,
						  frame_key->entry_key };
		places[path] = node;
	}
	return NULL;
}

static void leaves_place(struct builder *builder, uint32_t root, uint32_t first_leaf)
{
	struct histogram *histogram = builder->histogram;
	struct path_node *nodes = histogram->nodes.items;

	for (uint32_t id = first_leaf; id < histogram->leaves.count; id++) {
		struct leaf_path *leaf = &histogram->leaves.items[id];

		leaf->node = builder->places.items[leaf->node];
		weight_add(&nodes[leaf->node].weight, leaf->weight);
	}
	for (size_t node = histogram->nodes.count - 1; node > root; node--)
		weight_add(&nodes[nodes[node].parent].weight, nodes[node].weight);
}

/* The most frames that a path has from each node on, in each direction, the node included. */
struct reaches {
	uint32_t *heights, *depths; /* from the batch's root on */
};

/* Takes over two arrays that the batch no longer needs, since fresh memory is slow to come by. */
static struct error *reaches_measure(struct builder *builder, uint32_t root, uint32_t count,
				     struct reaches *reaches)
{
	const struct path_node *nodes = builder->histogram->nodes.items + root;

	builder->leaf_of_path.count = 0;
	TRY(vector_extend(&builder->leaf_of_path, count));
	*reaches = (struct reaches){ builder->leaf_of_path.items, builder->places.items };
	reaches->depths[0] = 0;
	for (uint32_t at = 1; at < count; at++)
		reaches->depths[at] = reaches->depths[nodes[at].parent - root] + 1;
	for (uint32_t at = count - 1; at > 0; at--) {
		uint32_t height = ++reaches->heights[at];
		uint32_t *parents = &reaches->heights[nodes[at].parent - root];

		*parents = MAX(*parents, height);
	}
	return NULL;
}

static void entry_reach(struct hist_entry *entry, uint32_t toward_callees, uint32_t toward_callers)
{
	entry->reach[TOWARD_CALLEES] = MAX(entry->reach[TOWARD_CALLEES], toward_callees);
	entry->reach[TOWARD_CALLERS] = MAX(entry->reach[TOWARD_CALLERS], toward_callers);
}

static void leaves_link(struct histogram *histogram, uint32_t root, uint32_t first_leaf,
			const struct reaches *reaches)
{
	for (uint32_t id = first_leaf; id < histogram->leaves.count; id++) {
		struct leaf_path *leaf = &histogram->leaves.items[id];
		struct hist_entry *entry = &histogram->entries.items[leaf->entry];
		uint32_t depth = reaches->depths[leaf->node - root];

		leaf->earlier_leaf = entry->last_leaf;
		entry->last_leaf = id;
		entry_reach(entry, depth, depth);
	}
}

/* Only the outermost node of a entry key adds to its total, so recursion counts once. */
static struct error *node_visit(struct builder *builder, uint32_t root, uint32_t at,
				const struct reaches *reaches)
{
	struct histogram *histogram = builder->histogram;
	struct path_node *node = &histogram->nodes.items[root + at];
	uint32_t entry_key = node->earlier_visit, id;
	struct entry_key_state *state = &builder->entry_keys.items[entry_key];

	TRY(entry_find(builder, entry_key, &id));
	if (builder->base + at >= state->open_until) {
		weight_add(&histogram_counts(histogram, id, builder->column)->total, node->weight);
		state->open_until = builder->base + node->end - root;
	}
	if (reaches->depths) {
		node->earlier_visit = histogram->entries.items[id].last_visit;
		histogram->entries.items[id].last_visit = root + at;
		entry_reach(&histogram->entries.items[id], reaches->heights[at],
			    reaches->depths[at]);
	}
	return NULL;
}

static struct error *paths_lay_out(struct builder *builder, uint32_t first_leaf)
{
	struct histogram *histogram = builder->histogram;
	uint32_t count = (uint32_t)MAX(builder->paths.nodes.count, 1);
	uint32_t root = (uint32_t)histogram->nodes.count;
	struct reaches reaches = { 0 };

	/* A trie has under 2^31 nodes, so this keeps the next batch's serials from wrapping. */
	if (count > INT32_MAX - builder->base)
		return error_no_memory();
	trie_seal(&builder->paths);
	TRY(nodes_append(builder, root, count));
	trie_free(&builder->paths);
	leaves_place(builder, root, first_leaf);
	if (builder_keeps_trees(builder)) {
		TRY(reaches_measure(builder, root, count, &reaches));
		leaves_link(histogram, root, first_leaf, &reaches);
	}
	for (uint32_t at = 1; at < count && builder->options->children; at++)
		TRY(node_visit(builder, root, at, &reaches));
	if (!builder_keeps_trees(builder)) {
		histogram->nodes.count = root;
		histogram->leaves.count = first_leaf;
	}
	builder->base += count;
	builder->leaf_of_path.count = 0;
	return NULL;
}

static struct error *batch_add(struct builder *builder, size_t batch)
{
	const struct row_batches *batches = &builder->batches;
	uint32_t first_leaf = (uint32_t)builder->histogram->leaves.count;

	for (uint32_t i = batches->starts.items[batch]; i < batches->starts.items[batch + 1]; i++)
		TRY(row_add(builder, batches->rows.items[i]));
	return builder->histogram->leaves.count > first_leaf ? paths_lay_out(builder, first_leaf) :
							       NULL;
}

struct error *histogram_build(struct histogram *histogram, const struct profile *profile,
			      const struct frame_keys *frame_keys,
			      const struct histogram_options *options)
{
	CLEANUP(builder_free)
	struct builder builder = { .histogram = histogram, .profile = profile, .options = options };
	size_t batch = 0;

	*histogram = (struct histogram){ .frame_keys = frame_keys,
					 .column_count = options->column_count };
	TRY(row_batches_make(&builder.batches, profile, options));
	TRY(vector_extend(&builder.entry_keys, frame_keys->list.count));
	if (options->children || options->trees)
		TRY(vector_extend(&builder.path_of_stack, profile->stacks.nodes.count));
	TRY(vector_extend(&histogram->entry_of_row, profile->rows.count));
	vector_each(entry, &histogram->entry_of_row)
		*entry = NO_ID;
	vector_each(context, &builder.batches.contexts) {
		builder.context = *context;
		builder.first_entry = (uint32_t)histogram->entries.count;
		for (builder.column = 0; builder.column < options->column_count; builder.column++)
			TRY(batch_add(&builder, batch++));
	}
	return NULL;
}

void histogram_prefetch(const struct histogram *histogram, const uint32_t *entries, size_t count)
{
	enum { ENTRY_AHEAD = 12, FRAME_KEY_AHEAD = 9, FUNCTION_AHEAD = 6, NAME_AHEAD = 3 };

	if (count <= ENTRY_AHEAD)
		return;
	__builtin_prefetch(&histogram->entries.items[entries[ENTRY_AHEAD]]);
	__builtin_prefetch(histogram_counts(histogram, entries[ENTRY_AHEAD], 0));
	__builtin_prefetch(&histogram_frame_key(histogram, entries[FRAME_KEY_AHEAD])->location.dso);
	__builtin_prefetch(&histogram_frame_key(histogram, entries[FRAME_KEY_AHEAD])->function);

	const struct function *next =
		histogram_frame_key(histogram, entries[FUNCTION_AHEAD])->function;
	const struct function *near = histogram_frame_key(histogram, entries[NAME_AHEAD])->function;
	if (next && near) {
		__builtin_prefetch(&next->name);
		__builtin_prefetch(near->name);
	}
}

void histogram_free(struct histogram *histogram)
{
	vector_free(&histogram->entries);
	vector_free(&histogram->counts);
	vector_free(&histogram->entry_of_row);
	vector_free(&histogram->nodes);
	vector_free(&histogram->leaves);
}
