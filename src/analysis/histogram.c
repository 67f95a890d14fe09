/*
 * Rows are summed a batch at a time. A batch's stacks of locations become a trie of spots, which is
 * then numbered in preorder: "is this entry already on the stack?" becomes one comparison.
 */
#include "analysis/histogram.h"

#include "analysis/row_batches.h"

struct site_state {
	uint32_t entry_plus_one; /* stale unless it is among the current context's entries */
	uint32_t open_until; /* the end of the last outermost node of this site, as a serial */
};

struct builder {
	struct histogram *table;
	const struct profile *profile;
	const struct histogram_options *options;
	struct row_batches batches;
	VECTOR(struct site_state) sites; /* by spot */

	struct row_context context;
	uint32_t first_entry; /* of the context */
	uint32_t column;

	/* A serial is a number in the batch plus `base`, so what earlier batches left is too low.
	 */
	uint32_t base;
	VECTOR(uint32_t) path_of_stack; /* serials */
	VECTOR(uint32_t) pending; /* stack nodes on the way to one whose path is known */
	struct trie paths;
	VECTOR(uint32_t) stop_of_path; /* the latest, plus one */
	VECTOR(uint32_t) places; /* by path: the size of its subtree, and then its node */
};

static void builder_free(struct builder *builder)
{
	row_batches_free(&builder->batches);
	vector_free(&builder->sites);
	vector_free(&builder->path_of_stack);
	vector_free(&builder->pending);
	trie_free(&builder->paths);
	vector_free(&builder->stop_of_path);
	vector_free(&builder->places);
}

static const struct frame_key *frame_key_at(const struct builder *builder, uint32_t id)
{
	return &builder->table->frame_keys->list.items[id];
}

static struct error *entry_find(struct builder *builder, uint32_t site, uint32_t *id)
{
	struct histogram *table = builder->table;
	struct site_state *state = &builder->sites.items[site];

	if (state->entry_plus_one <= builder->first_entry) {
		TRY(vector_push(&table->entries,
				(struct hist_entry){ .task = builder->context.task,
						     .detail = builder->context.detail,
						     .frame_key = site,
						     .last_visit = NO_ID,
						     .last_stop = NO_ID }));
		TRY(vector_extend(&table->counter_totals,
				  table->entries.count * table->column_count));
		state->entry_plus_one = (uint32_t)table->entries.count;
	}
	*id = state->entry_plus_one - 1;
	return NULL;
}

static struct error *path_find(struct builder *builder, uint32_t stack, uint32_t *path)
{
	const struct trie *stacks = &builder->profile->stacks;
	const struct frame_keys *frame_keys = builder->table->frame_keys;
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

static bool path_has_site(const struct builder *builder, uint32_t path, uint32_t site)
{
	for (; path != TRIE_ROOT; path = trie_parent(&builder->paths, path)) {
		if (frame_key_at(builder, trie_value(&builder->paths, path))->site == site)
			return true;
	}
	return false;
}

/* Until the batch is laid out, a stop's `node` is a node of the trie. */
static struct error *stop_add(struct builder *builder, uint32_t path, uint32_t entry,
			      struct weight weight)
{
	struct histogram *table = builder->table;

	TRY(vector_extend(&builder->stop_of_path, (size_t)path + 1));
	uint32_t *latest = &builder->stop_of_path.items[path];
	if (*latest == 0 || table->stops.items[*latest - 1].entry != entry) {
		TRY(vector_push(&table->stops, (struct path_stop){ .node = path, .entry = entry }));
		*latest = (uint32_t)table->stops.count;
	}
	weight_add(&table->stops.items[*latest - 1].weight, weight);
	return NULL;
}

static bool builder_keeps_trees(const struct builder *builder)
{
	return builder->options->trees && builder->column == 0;
}

static struct error *row_add(struct builder *builder, uint32_t index)
{
	struct histogram *table = builder->table;
	const struct profile_row *row = &builder->profile->rows.items[index];
	uint32_t site =
		frame_key_at(builder, table->frame_keys->by_location.items[row->location].own)
			->site;
	uint32_t entry, path;

	TRY(entry_find(builder, site, &entry));
	table->entry_of_row.items[index] = entry;
	table->entries.items[entry].cpu_mode = row->cpu_mode;
	struct hist_counts *tally = histogram_counts(table, entry, builder->column);
	weight_add(&tally->self, row->weight);
	if (!builder->options->children)
		tally->total = tally->self;
	if (!builder->options->children && !builder_keeps_trees(builder))
		return NULL;
	TRY(path_find(builder, row->stack, &path));
	/* A precise sample's ip can be in another function than the one where its stack starts. */
	if (builder->options->children && !path_has_site(builder, path, site))
		weight_add(&tally->total, row->weight);
	return stop_add(builder, path, entry, row->weight);
}

/*
 * A parent comes before its children, so one pass back sums subtrees and one on places them. A
 * node's `end` grows as its children are placed, and its `earlier_visit` holds its site for now.
 */
static struct error *nodes_append(struct builder *builder, uint32_t root, uint32_t count)
{
	struct histogram *table = builder->table;

	builder->places.count = 0;
	TRY(vector_extend(&builder->places, count));
	TRY(vector_reserve(&table->nodes, (size_t)root + count));
	table->nodes.count += count;

	uint32_t *places = builder->places.items;
	struct path_node *nodes = table->nodes.items;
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
		nodes[node] =
			(struct path_node){ parent, node + 1, frame_key->label, frame_key->site };
		places[path] = node;
	}
	return NULL;
}

static void stops_place(struct builder *builder, uint32_t root, uint32_t first_stop)
{
	struct histogram *table = builder->table;
	struct path_node *nodes = table->nodes.items;

	for (uint32_t id = first_stop; id < table->stops.count; id++) {
		struct path_stop *stop = &table->stops.items[id];

		stop->node = builder->places.items[stop->node];
		weight_add(&nodes[stop->node].weight, stop->weight);
	}
	for (size_t node = table->nodes.count - 1; node > root; node--)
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
	const struct path_node *nodes = builder->table->nodes.items + root;

	builder->stop_of_path.count = 0;
	TRY(vector_extend(&builder->stop_of_path, count));
	*reaches = (struct reaches){ builder->stop_of_path.items, builder->places.items };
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

static void stops_link(struct histogram *table, uint32_t root, uint32_t first_stop,
		       const struct reaches *reaches)
{
	for (uint32_t id = first_stop; id < table->stops.count; id++) {
		struct path_stop *stop = &table->stops.items[id];
		struct hist_entry *entry = &table->entries.items[stop->entry];
		uint32_t depth = reaches->depths[stop->node - root];

		stop->earlier_stop = entry->last_stop;
		entry->last_stop = id;
		entry_reach(entry, depth, depth);
	}
}

/* Only the outermost node of a site adds to its total, so recursion counts once. */
static struct error *node_visit(struct builder *builder, uint32_t root, uint32_t at,
				const struct reaches *reaches)
{
	struct histogram *table = builder->table;
	struct path_node *node = &table->nodes.items[root + at];
	uint32_t site = node->earlier_visit, id;
	struct site_state *state = &builder->sites.items[site];

	TRY(entry_find(builder, site, &id));
	if (builder->base + at >= state->open_until) {
		weight_add(&histogram_counts(table, id, builder->column)->total, node->weight);
		state->open_until = builder->base + node->end - root;
	}
	if (reaches->depths) {
		node->earlier_visit = table->entries.items[id].last_visit;
		table->entries.items[id].last_visit = root + at;
		entry_reach(&table->entries.items[id], reaches->heights[at], reaches->depths[at]);
	}
	return NULL;
}

static struct error *paths_lay_out(struct builder *builder, uint32_t first_stop)
{
	struct histogram *table = builder->table;
	uint32_t count = (uint32_t)MAX(builder->paths.nodes.count, 1);
	uint32_t root = (uint32_t)table->nodes.count;
	struct reaches reaches = { 0 };

	/* A trie has under 2^31 nodes, so this keeps the next batch's serials from wrapping. */
	if (count > INT32_MAX - builder->base)
		return error_no_memory();
	trie_seal(&builder->paths);
	TRY(nodes_append(builder, root, count));
	trie_free(&builder->paths);
	stops_place(builder, root, first_stop);
	if (builder_keeps_trees(builder)) {
		TRY(reaches_measure(builder, root, count, &reaches));
		stops_link(table, root, first_stop, &reaches);
	}
	for (uint32_t at = 1; at < count && builder->options->children; at++)
		TRY(node_visit(builder, root, at, &reaches));
	if (!builder_keeps_trees(builder)) {
		table->nodes.count = root;
		table->stops.count = first_stop;
	}
	builder->base += count;
	builder->stop_of_path.count = 0;
	return NULL;
}

static struct error *batch_add(struct builder *builder, size_t batch)
{
	const struct row_batches *batches = &builder->batches;
	uint32_t first_stop = (uint32_t)builder->table->stops.count;

	for (uint32_t i = batches->starts.items[batch]; i < batches->starts.items[batch + 1]; i++)
		TRY(row_add(builder, batches->rows.items[i]));
	return builder->table->stops.count > first_stop ? paths_lay_out(builder, first_stop) : NULL;
}

struct error *histogram_build(struct histogram *table, const struct profile *profile,
			      const struct frame_keys *frame_keys,
			      const struct histogram_options *options)
{
	CLEANUP(builder_free)
	struct builder builder = { .table = table, .profile = profile, .options = options };
	size_t batch = 0;

	*table = (struct histogram){ .frame_keys = frame_keys,
				     .column_count = options->column_count };
	TRY(row_batches_make(&builder.batches, profile, options));
	TRY(vector_extend(&builder.sites, frame_keys->list.count));
	if (options->children || options->trees)
		TRY(vector_extend(&builder.path_of_stack, profile->stacks.nodes.count));
	TRY(vector_extend(&table->entry_of_row, profile->rows.count));
	vector_each(entry, &table->entry_of_row)
		*entry = NO_ID;
	vector_each(context, &builder.batches.contexts) {
		builder.context = *context;
		builder.first_entry = (uint32_t)table->entries.count;
		for (builder.column = 0; builder.column < options->column_count; builder.column++)
			TRY(batch_add(&builder, batch++));
	}
	return NULL;
}

void histogram_prefetch(const struct histogram *table, const uint32_t *entries, size_t count)
{
	enum { ENTRY_AHEAD = 12, FRAME_KEY_AHEAD = 9, FUNCTION_AHEAD = 6, NAME_AHEAD = 3 };

	if (count <= ENTRY_AHEAD)
		return;
	__builtin_prefetch(&table->entries.items[entries[ENTRY_AHEAD]]);
	__builtin_prefetch(histogram_counts(table, entries[ENTRY_AHEAD], 0));
	__builtin_prefetch(&histogram_spot(table, entries[FRAME_KEY_AHEAD])->location.dso);
	__builtin_prefetch(&histogram_spot(table, entries[FRAME_KEY_AHEAD])->function);

	const struct function *next = histogram_spot(table, entries[FUNCTION_AHEAD])->function;
	const struct function *near = histogram_spot(table, entries[NAME_AHEAD])->function;
	if (next && near) {
		__builtin_prefetch(&next->name);
		__builtin_prefetch(near->name);
	}
}

void histogram_free(struct histogram *table)
{
	vector_free(&table->entries);
	vector_free(&table->counter_totals);
	vector_free(&table->entry_of_row);
	vector_free(&table->nodes);
	vector_free(&table->stops);
}
