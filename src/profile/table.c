/*
 * Rows are summed a batch at a time. A batch's stacks of locations become a trie of spots, which is
 * then numbered in preorder: "is this entry already on the stack?" becomes one comparison.
 */
#include "profile/table.h"

#include "profile/row_batches.h"

struct site_state {
	uint32_t entry_plus_one; /* stale unless it is among the current context's entries */
	uint32_t open_until; /* the end of the last outermost node of this site, as a serial */
};

/* Of one node of the batch's trie. */
struct path_shape {
	uint32_t size, height, depth;
	uint32_t position, next_child; /* in preorder */
};

struct builder {
	struct table *table;
	const struct profile *profile;
	const struct table_options *options;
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
	VECTOR(struct path_shape) shapes;
	VECTOR(uint32_t) preorder;
};

static void builder_free(struct builder *builder)
{
	row_batches_free(&builder->batches);
	vector_free(&builder->sites);
	vector_free(&builder->path_of_stack);
	vector_free(&builder->pending);
	trie_free(&builder->paths);
	vector_free(&builder->stop_of_path);
	vector_free(&builder->shapes);
	vector_free(&builder->preorder);
}

static const struct spot *spot_at(const struct builder *builder, uint32_t id)
{
	return &builder->table->spots->list.items[id];
}

static struct error *entry_find(struct builder *builder, uint32_t site, uint32_t *id)
{
	struct table *table = builder->table;
	struct site_state *state = &builder->sites.items[site];

	if (state->entry_plus_one <= builder->first_entry) {
		TRY(vector_push(&table->entries, (struct entry){ .task = builder->context.task,
								 .detail = builder->context.detail,
								 .spot = site,
								 .last_visit = NO_ID,
								 .last_stop = NO_ID }));
		TRY(vector_extend(&table->tallies, table->entries.count * table->column_count));
		state->entry_plus_one = (uint32_t)table->entries.count;
	}
	*id = state->entry_plus_one - 1;
	return NULL;
}

static struct error *path_find(struct builder *builder, uint32_t stack, uint32_t *path)
{
	const struct trie *stacks = &builder->profile->stacks;
	const struct spots *spots = builder->table->spots;
	uint32_t *known = builder->path_of_stack.items;

	for (; stack != TRIE_ROOT && known[stack] <= builder->base;
	     stack = trie_parent(stacks, stack))
		TRY(vector_push(&builder->pending, stack));
	*path = stack == TRIE_ROOT ? TRIE_ROOT : known[stack] - builder->base;
	while (builder->pending.count > 0) {
		stack = builder->pending.items[--builder->pending.count];
		struct location_spots run = spots->by_location.items[trie_value(stacks, stack)];

		for (uint32_t i = run.first; i < run.first + run.count; i++)
			TRY(trie_child(&builder->paths, *path, spots->frames.items[i], path));
		known[stack] = builder->base + *path;
	}
	return NULL;
}

static bool path_has_site(const struct builder *builder, uint32_t path, uint32_t site)
{
	for (; path != TRIE_ROOT; path = trie_parent(&builder->paths, path)) {
		if (spot_at(builder, trie_value(&builder->paths, path))->site == site)
			return true;
	}
	return false;
}

/* Until the batch is laid out, a stop's `node` is a node of the trie. */
static struct error *stop_add(struct builder *builder, uint32_t path, uint32_t entry,
			      struct weight weight)
{
	struct table *table = builder->table;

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
	struct table *table = builder->table;
	const struct profile_row *row = &builder->profile->rows.items[index];
	uint32_t site = spot_at(builder, table->spots->by_location.items[row->location].own)->site;
	uint32_t entry, path;

	TRY(entry_find(builder, site, &entry));
	table->entry_of_row.items[index] = entry;
	table->entries.items[entry].cpu_mode = row->cpu_mode;
	struct tally *tally = table_tally(table, entry, builder->column);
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

/* A parent comes before its children, so one pass back sums subtrees and one on places them. */
static struct error *shapes_measure(struct builder *builder, uint32_t count)
{
	builder->shapes.count = 0;
	TRY(vector_extend(&builder->shapes, count));
	TRY(vector_extend(&builder->preorder, count));
	struct path_shape *shapes = builder->shapes.items;

	for (uint32_t path = count - 1; path > TRIE_ROOT; path--) {
		struct path_shape *parent = &shapes[trie_parent(&builder->paths, path)];

		parent->size += ++shapes[path].size;
		shapes[path].height++;
		parent->height = MAXIMUM(parent->height, shapes[path].height);
	}
	shapes[TRIE_ROOT].next_child = 1;
	for (uint32_t path = 1; path < count; path++) {
		struct path_shape *parent = &shapes[trie_parent(&builder->paths, path)];

		shapes[path].depth = parent->depth + 1;
		shapes[path].position = parent->next_child;
		shapes[path].next_child = parent->next_child + 1;
		parent->next_child += shapes[path].size;
		builder->preorder.items[shapes[path].position] = path;
	}
	return NULL;
}

static struct error *nodes_append(struct builder *builder, uint32_t count)
{
	struct table *table = builder->table;
	const struct path_shape *shapes = builder->shapes.items;
	uint32_t root = (uint32_t)table->nodes.count;

	TRY(vector_reserve(&table->nodes, (size_t)root + count));
	table->nodes.count += count;
	table->nodes.items[root] = (struct path_node){ NO_ID, root + count, NO_ID, NO_ID };
	for (uint32_t path = 1; path < count; path++) {
		uint32_t node = root + shapes[path].position;

		table->nodes.items[node] = (struct path_node){
			.parent = root + shapes[trie_parent(&builder->paths, path)].position,
			.end = node + shapes[path].size,
			.label = spot_at(builder, trie_value(&builder->paths, path))->label,
		};
	}
	return NULL;
}

static void entry_reach(struct entry *entry, uint32_t toward_callees, uint32_t toward_callers)
{
	entry->reach[TOWARD_CALLEES] = MAXIMUM(entry->reach[TOWARD_CALLEES], toward_callees);
	entry->reach[TOWARD_CALLERS] = MAXIMUM(entry->reach[TOWARD_CALLERS], toward_callers);
}

static void stops_place(struct builder *builder, uint32_t root, uint32_t first_stop)
{
	struct table *table = builder->table;
	struct path_node *nodes = table->nodes.items;

	for (uint32_t id = first_stop; id < table->stops.count; id++) {
		struct path_stop *stop = &table->stops.items[id];
		struct entry *entry = &table->entries.items[stop->entry];
		const struct path_shape *shape = &builder->shapes.items[stop->node];

		stop->node = root + shape->position;
		weight_add(&nodes[stop->node].weight, stop->weight);
		if (!builder_keeps_trees(builder))
			continue;
		stop->earlier_stop = entry->last_stop;
		entry->last_stop = id;
		entry_reach(entry, shape->depth, shape->depth);
	}
	for (size_t node = table->nodes.count - 1; node > root; node--)
		weight_add(&nodes[nodes[node].parent].weight, nodes[node].weight);
}

/* Only the outermost node of a site adds to its total, so recursion counts once. */
static struct error *node_visit(struct builder *builder, uint32_t root, uint32_t position)
{
	struct table *table = builder->table;
	uint32_t path = builder->preorder.items[position], id;
	uint32_t site = spot_at(builder, trie_value(&builder->paths, path))->site;
	const struct path_shape *shape = &builder->shapes.items[path];
	struct path_node *node = &table->nodes.items[root + position];
	struct site_state *state = &builder->sites.items[site];

	TRY(entry_find(builder, site, &id));
	if (builder->base + position >= state->open_until) {
		weight_add(&table_tally(table, id, builder->column)->total, node->weight);
		state->open_until = builder->base + position + shape->size;
	}
	if (builder_keeps_trees(builder)) {
		node->earlier_visit = table->entries.items[id].last_visit;
		table->entries.items[id].last_visit = root + position;
		entry_reach(&table->entries.items[id], shape->height, shape->depth);
	}
	return NULL;
}

static struct error *paths_lay_out(struct builder *builder, uint32_t first_stop)
{
	struct table *table = builder->table;
	uint32_t count = (uint32_t)MAXIMUM(builder->paths.nodes.count, 1);
	uint32_t root = (uint32_t)table->nodes.count;

	/* A trie has under 2^31 nodes, so this keeps the next batch's serials from wrapping. */
	if (count > INT32_MAX - builder->base)
		return error_no_memory();
	TRY(shapes_measure(builder, count));
	TRY(nodes_append(builder, count));
	stops_place(builder, root, first_stop);
	for (uint32_t position = 1; position < count && builder->options->children; position++)
		TRY(node_visit(builder, root, position));
	if (!builder_keeps_trees(builder)) {
		table->nodes.count = root;
		table->stops.count = first_stop;
	}
	builder->base += count;
	builder->stop_of_path.count = 0;
	trie_free(&builder->paths);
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

struct error *table_build(struct table *table, const struct profile *profile,
			  const struct spots *spots, const struct table_options *options)
{
	CLEANUP(builder_free)
	struct builder builder = { .table = table, .profile = profile, .options = options };
	size_t batch = 0;

	*table = (struct table){ .spots = spots, .column_count = options->column_count };
	TRY(row_batches_make(&builder.batches, profile, options));
	TRY(vector_extend(&builder.sites, spots->list.count));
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

void table_free(struct table *table)
{
	vector_free(&table->entries);
	vector_free(&table->tallies);
	vector_free(&table->entry_of_row);
	vector_free(&table->nodes);
	vector_free(&table->stops);
}
