#include "cli/tui/outline.h"

#include "analysis/report/code_names.h"
#include "render/report/graph.h"

/* A node of the tree that is yet to become a line. */
struct bud {
	struct outline_line line;
	uint32_t node;
	bool is_only_child;
};

struct buds {
	VECTOR(struct bud) list; /* the next one last */
};

static const struct graph_options *graph_of(const struct outline *outline)
{
	return &outline->report->plan.options.graph;
}

static uint64_t whole_of(const struct outline *outline)
{
	return outline->table->totals.items[0].period;
}

enum tree_direction outline_direction(const struct outline *outline)
{
	bool callees = graph_of(outline)->order == GRAPH_CALLER_FIRST;

	return callees != outline->reversed ? TOWARD_CALLEES : TOWARD_CALLERS;
}

static uint64_t line_identity(struct outline *outline, struct outline_line *line)
{
	if (!line->identity) {
		const char *text = entry_spell(outline->report, outline->table, line->entry,
					       &outline->scratch);

		line->identity = hash_bytes(0, text, strlen(text)) | 1;
	}
	return line->identity;
}

static uint64_t frame_identity(struct outline *outline, uint64_t above, uint32_t frame_key)
{
	struct output *name = &outline->scratch;

	name->size = 0;
	name_write_frame(&outline->report->frame_keys.list.items[frame_key],
			 &outline->report->plan.options, true, name);
	return hash_bytes(above + outline->reversed, name->data, name->size) | 1;
}

static bool line_starts_open(const struct outline *outline, const struct outline_line *line,
			     bool usually)
{
	uint32_t chosen = id_map_get(&outline->folds, line->identity);

	if (chosen != NO_ID)
		return chosen == FOLD_OPEN;
	return usually ||
	       (outline->all_open &&
		percent_of(line->weight.period, whole_of(outline)) >= graph_of(outline)->threshold);
}

/* Unless the user chose it, the threshold is a share of the row, so that small rows open too. */
static struct error *tree_start(struct outline *outline, const struct outline_line *row)
{
	const struct report_options *options = &outline->report->plan.options;
	struct call_tree *tree = &outline->tree;

	if (outline->tree_entry == row->entry)
		return NULL;
	tree->options = graph_tree_make(outline->report, outline->table).options;
	tree->options.direction = outline_direction(outline);
	if (!options->graph.requested && options->percent_limit == 0)
		tree->options.min_period =
			(uint64_t)((double)row->weight.period * options->graph.threshold / 100);
	outline->tree_entry = NO_ID;
	TRY(call_tree_start(tree, row->entry));
	outline->tree_entry = row->entry;
	return NULL;
}

static struct error *buds_add(struct outline *outline, struct buds *buds,
			      const struct outline_line *above, uint32_t node)
{
	const struct graph_options *graph = graph_of(outline);
	const struct call_node *nodes = outline->tree.nodes.items, *parent = &nodes[node];
	uint64_t whole = graph->style == GRAPH_FRACTAL ? parent->onward.period : whole_of(outline);
	uint32_t count = parent->child_count;

	if (graph->print_limit)
		count = (uint32_t)MIN(count, graph->print_limit);
	for (uint32_t id = parent->first_child + count; id-- > parent->first_child;) {
		bool follows =
			above->depth > 0 && nodes[id].weight.samples == above->weight.samples;
		struct outline_line line = {
			.identity = frame_identity(outline, above->identity, nodes[id].label),
			.weight = nodes[id].weight,
			.percent = (float)percent_of(nodes[id].weight.period, whole),
			.entry = above->entry,
			.frame_key = nodes[id].label,
			.depth = above->depth + 1,
			.indent = above->indent + !follows,
			.follows = follows,
		};

		TRY(vector_push(&buds->list, (struct bud){ line, id, count == 1 }));
	}
	return NULL;
}

/* Appends the lines below an open one, which stands for `node` of the current tree. */
static struct error *branches_grow(struct outline *outline, struct outline_line head, uint32_t node,
				   bool deeply, struct outline_lines *lines)
{
	AUTO_VECTOR struct buds buds = { 0 };

	TRY(call_tree_expand(&outline->tree, node));
	TRY(buds_add(outline, &buds, &head, node));
	while (buds.list.count > 0) {
		struct bud bud = buds.list.items[--buds.list.count];
		struct outline_line *line = &bud.line;

		TRY(call_tree_expand(&outline->tree, bud.node));
		if (outline->tree.nodes.items[bud.node].child_count > 0 && !line->follows) {
			if (deeply)
				TRY(id_map_set(&outline->folds, line->identity, FOLD_OPEN));
			bool open = line_starts_open(outline, line, bud.is_only_child);
			line->fold = open ? FOLD_OPEN : FOLD_CLOSED;
		}
		TRY(vector_push(&lines->list, *line));
		if (line->fold != FOLD_CLOSED)
			TRY(buds_add(outline, &buds, line, bud.node));
	}
	return NULL;
}

static struct error *row_add(struct outline *outline, uint32_t entry)
{
	const struct histogram *histogram = &outline->table->histogram;
	const struct hist_counts *counts = histogram_counts(histogram, entry, 0);
	bool has_tree = outline->table->graphs && counts->total.samples > 0;
	struct outline_line row = {
		.weight = counts->total,
		.percent = (float)percent_of(counts->total.period, whole_of(outline)),
		.entry = entry,
		.frame_key = histogram->entries.items[entry].frame_key,
		.fold = has_tree ? FOLD_CLOSED : FOLD_NONE,
	};

	outline->row_count++;
	outline->own_period += counts->self.period;
	if (outline->folds.count > 0)
		line_identity(outline, &row);
	if (!has_tree || !line_starts_open(outline, &row, false))
		return vector_push(&outline->lines.list, row);
	row.fold = FOLD_OPEN;
	line_identity(outline, &row);
	TRY(vector_push(&outline->lines.list, row));
	TRY(tree_start(outline, &row));
	return branches_grow(outline, row, CALL_TREE_ROOT, false, &outline->lines);
}

static size_t selected_find(struct outline *outline)
{
	for (size_t i = 0; outline->selected && i < outline->lines.list.count; i++) {
		if (line_identity(outline, &outline->lines.list.items[i]) == outline->selected)
			return i;
	}
	return 0;
}

struct error *outline_arrange(struct outline *outline)
{
	const struct result_table *table = outline->table;

	outline->lines.list.count = outline->row_count = 0;
	outline->own_period = outline->viewport.cursor = 0;
	call_tree_free(&outline->tree);
	outline->tree = (struct call_tree){ .histogram = &table->histogram };
	outline->tree_entry = NO_ID;
	vector_each(entry, &table->rows) {
		if (zooms_keep(&outline->zooms, outline->report, table, *entry, &outline->scratch))
			TRY(row_add(outline, *entry));
	}
	outline->viewport.cursor = selected_find(outline);
	return output_flush(&outline->scratch);
}

struct error *outline_show(struct outline *outline, const struct report *report)
{
	outline->report = report;
	if (outline->table_index >= report->tables.count)
		outline->table_index = 0;
	outline->table = &report->tables.items[outline->table_index];
	TRY(grid_measure(&outline->grid, report, outline->table, (struct grid_style){ 0 }));
	return outline_arrange(outline);
}

void outline_select(struct outline *outline)
{
	outline->selected =
		outline->viewport.cursor ? line_identity(outline, outline_current(outline)) : 0;
}

static size_t line_parent(const struct outline *outline, size_t index)
{
	const struct outline_line *lines = outline->lines.list.items;
	uint32_t depth = lines[index].depth;

	while (lines[index].depth >= depth)
		index--;
	return index;
}

/* Makes the tree that of the line's row, and follows the line's frames down it. */
static struct error *node_find(struct outline *outline, size_t index, uint32_t *node)
{
	const struct outline_line *lines = outline->lines.list.items;
	AUTO_VECTOR VECTOR(uint32_t) way = { 0 };

	for (; lines[index].depth > 0; index = line_parent(outline, index))
		TRY(vector_push(&way, lines[index].frame_key));
	TRY(tree_start(outline, &lines[index]));
	for (*node = CALL_TREE_ROOT; way.count > 0; way.count--) {
		TRY(call_tree_expand(&outline->tree, *node));
		*node = outline->tree.nodes.items[*node].first_child;
		while (outline->tree.nodes.items[*node].label != *vector_last(&way))
			++*node;
	}
	return NULL;
}

/* Puts these in place of whatever was below the line. */
static struct error *branches_replace(struct outline *outline, size_t index,
				      const struct outline_lines *branches)
{
	size_t count = outline->lines.list.count, added = branches->list.count, end = index + 1;

	TRY(vector_reserve(&outline->lines.list, count + added));
	struct outline_line *lines = outline->lines.list.items;
	while (end < count && lines[end].depth > lines[index].depth)
		end++;
	memmove(&lines[index + 1 + added], &lines[end], (count - end) * sizeof(*lines));
	for (size_t i = 0; i < added; i++)
		lines[index + 1 + i] = branches->list.items[i];
	outline->lines.list.count = index + 1 + added + count - end;
	return NULL;
}

struct error *outline_toggle(struct outline *outline, bool deeply)
{
	AUTO_VECTOR struct outline_lines branches = { 0 };
	size_t *cursor = &outline->viewport.cursor;
	uint32_t node;

	while (outline_current(outline)->follows)
		*cursor = line_parent(outline, *cursor);
	struct outline_line *line = outline_current(outline);
	if (line->fold == FOLD_NONE)
		return NULL;
	line->fold = line->fold == FOLD_OPEN ? FOLD_CLOSED : FOLD_OPEN;
	TRY(id_map_set(&outline->folds, line_identity(outline, line), line->fold));
	if (line->fold == FOLD_OPEN) {
		TRY(node_find(outline, *cursor, &node));
		TRY(branches_grow(outline, *line, node, deeply, &branches));
	}
	outline_select(outline);
	return branches_replace(outline, *cursor, &branches);
}

struct error *outline_fold_all(struct outline *outline, bool open)
{
	while (outline_current(outline) && outline_current(outline)->depth > 0)
		outline->viewport.cursor--;
	outline_select(outline);
	outline->all_open = open;
	id_map_free(&outline->folds);
	outline->folds = (struct id_map){ 0 };
	return outline_arrange(outline);
}

void outline_free(struct outline *outline)
{
	zooms_free(&outline->zooms);
	vector_free(&outline->lines.list);
	id_map_free(&outline->folds);
	call_tree_free(&outline->tree);
	output_free(&outline->scratch);
}
