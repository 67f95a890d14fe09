#include "render/report/hierarchy.h"

#include "base/escape.h"
#include "base/trie.h"

enum { INDENT = 3 };

struct hierarchy {
	const struct grid *grid;
	VECTOR(const struct grid_column *) keys;
	VECTOR(const struct grid_column *) measures;
	struct interner texts;
	struct trie nodes; /* of the keys' texts */
	size_t figure_count; /* of a node: one for each measure and event */
	VECTOR(uint64_t) figures;
	VECTOR(uint32_t) order; /* the nodes by parent, and then the heaviest first */
	VECTOR(uint32_t) first_child; /* by node: a place in `order`, plus one */
	struct output scratch;
};

static void hierarchy_free(struct hierarchy *tree)
{
	vector_free(&tree->keys);
	vector_free(&tree->measures);
	interner_free(&tree->texts);
	trie_free(&tree->nodes);
	vector_free(&tree->figures);
	vector_free(&tree->order);
	vector_free(&tree->first_child);
	output_free(&tree->scratch);
}

static uint64_t *figures_of(const struct hierarchy *tree, uint32_t node)
{
	return tree->figures.items + node * tree->figure_count;
}

static struct error *entry_add(struct hierarchy *tree, uint32_t entry)
{
	const struct grid *grid = tree->grid;
	uint32_t node = TRIE_ROOT, text;

	vector_each(key, &tree->keys) {
		struct cell cell = report_cell(grid->report, grid->table, entry, (*key)->column, 0);

		tree->scratch.size = 0;
		cell_write(&cell, &tree->scratch);
		TRY(interner_add_text(&tree->texts, output_string(&tree->scratch), &text));
		TRY(trie_child(&tree->nodes, node, text, &node));
		TRY(vector_extend(&tree->figures, ((size_t)node + 1) * tree->figure_count));

		uint64_t *figure = figures_of(tree, node);

		vector_each(measure, &tree->measures) {
			for (uint32_t member = 0; member < grid->table->histogram.column_count;
			     member++) {
				cell = report_cell(grid->report, grid->table, entry,
						   (*measure)->column, member);
				*figure++ += cell_number(&cell);
			}
		}
	}
	return NULL;
}

static int node_compare(const void *first, const void *second, void *context)
{
	const struct hierarchy *tree = context;
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;

	return COMPARE(trie_parent(&tree->nodes, a), trie_parent(&tree->nodes, b)) ?:
		       COMPARE(*figures_of(tree, b), *figures_of(tree, a))	   ?:
		       strcmp(interner_get(&tree->texts, trie_value(&tree->nodes, a)),
			      interner_get(&tree->texts, trie_value(&tree->nodes, b)));
}

static void node_write(const struct hierarchy *tree, uint32_t node, size_t depth,
		       struct output *output)
{
	const struct result_table *table = tree->grid->table;
	const uint64_t *figure = figures_of(tree, node);

	output_repeat(output, ' ', (ptrdiff_t)(INDENT * depth));
	vector_each(measure, &tree->measures) {
		for (uint32_t member = 0; member < table->histogram.column_count;
		     member++, figure++) {
			output_text(output, member ? " " : "   ");
			if ((*measure)->column->key->kind == MEASURE_SHARE)
				percent_format_write(
					output,
					percent_of(*figure, table->totals.items[member].period), 6,
					tree->grid->style.colour);
			else
				output_decimal(output, *figure, (*measure)->member_width - 1);
		}
	}
	output_repeat(output, ' ', (ptrdiff_t)(INDENT * (tree->keys.count - 1) + 2));
	escape_terminal(output, interner_get(&tree->texts, trie_value(&tree->nodes, node)));
	output_char(output, '\n');
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are keys */
static void children_write(const struct hierarchy *tree, uint32_t parent, size_t depth,
			   struct output *output)
{
	double limit = tree->grid->report->plan.options.percent_limit;

	for (size_t at = tree->first_child.items[parent]; at && at <= tree->order.count; at++) {
		uint32_t node = tree->order.items[at - 1];

		if (trie_parent(&tree->nodes, node) != parent ||
		    (tree->measures.items[0]->column->key->kind == MEASURE_SHARE &&
		     percent_of(*figures_of(tree, node),
				tree->grid->table->totals.items[0].period) < limit))
			break;
		node_write(tree, node, depth, output);
		children_write(tree, node, depth + 1, output);
	}
}

static void titles_write(const struct hierarchy *tree, struct output *output)
{
	int width = (int)(INDENT * (tree->keys.count - 1)), key_width = 0;

	output_format(output, "# %*s", width, "");
	vector_each(measure, &tree->measures) {
		output_format(output, "%*s  ", (*measure)->width, (*measure)->title);
		width += (*measure)->width + 2;
	}
	vector_each(key, &tree->keys) {
		output_format(output, "%s%s", key_width ? " / " : "", (*key)->title);
		key_width += (key_width ? 3 : 0) + (int)strlen((*key)->title);
	}
	output_text(output, "\n# ");
	output_repeat(output, '.', width - 2);
	output_text(output, "  ");
	output_repeat(output, '.', key_width);
	output_text(output, "\n#\n");
}

struct error *hierarchy_write(const struct grid *grid, bool with_titles, struct output *output)
{
	CLEANUP(hierarchy_free) struct hierarchy tree = { grid };

	for (const struct grid_column *column = grid->columns;
	     column < grid->columns + grid->column_count; column++) {
		const struct key *key = column->column->key;

		if (key->kind == MEASURE_MEAN)
			return error_new(ERROR_USAGE, "--hierarchy cannot sum the column '%s'",
					 key->name);
		TRY(key_is_measure(key) ? vector_push(&tree.measures, column) :
					  vector_push(&tree.keys, column));
	}
	if (tree.keys.count == 0 || tree.measures.count == 0)
		return error_new(ERROR_USAGE,
				 "--hierarchy needs a key and a sum among the columns");
	tree.figure_count = tree.measures.count * grid->table->histogram.column_count;
	for (uint32_t entry = 0; entry < grid->table->histogram.entries.count; entry++)
		TRY(entry_add(&tree, entry));
	for (uint32_t node = 1; node < tree.nodes.nodes.count; node++)
		TRY(vector_push(&tree.order, node));
	TRY(vector_extend(&tree.first_child, tree.order.count + 1));
	if (tree.order.count > 0)
		qsort_r(tree.order.items, tree.order.count, sizeof(uint32_t), node_compare, &tree);
	for (uint32_t at = (uint32_t)tree.order.count; at > 0; at--)
		tree.first_child.items[trie_parent(&tree.nodes, tree.order.items[at - 1])] = at;
	if (with_titles)
		titles_write(&tree, output);
	children_write(&tree, TRIE_ROOT, 0, output);
	return output_flush(&tree.scratch);
}
