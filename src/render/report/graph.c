#include "render/report/graph.h"

#include "analysis/report/code_names.h"
#include "base/escape.h"
#include "base/text.h"
#include "render/report/grid.h"

#define MARGIN "            "
#define OPEN_BRANCH "|          "
#define CLOSED_BRANCH "           "
#define TRUNK_INDENT "   "
#define FLAT_INDENT "                "

enum { BRANCH_WIDTH = sizeof(OPEN_BRANCH) - 1 };

struct call_tree graph_tree_make(const struct report *report, const struct result_table *table)
{
	const struct graph_options *graph = &report->plan.options.graph;
	struct call_tree tree = { .histogram = &table->histogram };
	double share = graph->threshold / 100, whole = (double)table->totals.items[0].period;

	tree.options.direction =
		graph->order == GRAPH_CALLER_FIRST ? TOWARD_CALLEES : TOWARD_CALLERS;
	if (graph->style == GRAPH_FRACTAL)
		tree.options.min_share = share;
	else
		tree.options.min_period =
			whole * share < 0x1p64 ? (uint64_t)(whole * share) : UINT64_MAX;
	return tree;
}

struct graph_writer graph_writer_make(const struct report *report, const struct result_table *table,
				      bool colour, const char *separator)
{
	return (struct graph_writer){ .report = report,
				      .table = table,
				      .colour = colour,
				      .joint = separator ? separator : ";",
				      .tree = graph_tree_make(report, table) };
}

static const struct graph_options *options_of(const struct graph_writer *writer)
{
	return &writer->report->plan.options.graph;
}

static const struct call_node *node_at(const struct graph_writer *writer, uint32_t node)
{
	return &writer->tree.nodes.items[node];
}

/* Folded chains are for programs, so their names are whole and free of the separator. */
static struct error *name_spell(struct graph_writer *writer, uint32_t label,
				struct graph_name *name)
{
	const struct report_options *options = &writer->report->plan.options;
	bool folded = options->graph.style == GRAPH_FOLDED;

	writer->scratch.size = 0;
	name_write_frame(&writer->report->frame_keys.list.items[label], options,
			 folded || options->full_names, &writer->scratch);
	for (size_t i = 0; folded && i < writer->scratch.size; i++) {
		if (writer->scratch.data[i] == ';')
			writer->scratch.data[i] = ':';
	}
	name->start = writer->texts.size;
	escape_terminal(&writer->texts,
			field_protect(&writer->scratch, folded ? writer->joint : NULL));
	name->length = writer->texts.size - name->start;
	TRY(output_flush(&writer->scratch));
	return output_flush(&writer->texts);
}

static struct error *name_write(struct graph_writer *writer, uint32_t node, const char *ending,
				struct output *output)
{
	uint32_t label = node_at(writer, node)->label;

	TRY(vector_extend(&writer->names, (size_t)label + 1));
	struct graph_name *name = &writer->names.items[label];
	if (name->length == 0)
		TRY(name_spell(writer, label, name));
	output_bytes(output, writer->texts.data + name->start, name->length);
	output_text(output, ending);
	return NULL;
}

static void value_write(const struct graph_writer *writer, struct weight weight, uint64_t whole,
			struct output *output)
{
	enum graph_value value = options_of(writer)->value;

	if (value == GRAPH_PERCENT)
		percent_format_write(output, percent_of(weight.period, whole), 0, writer->colour);
	else
		output_decimal(output, value == GRAPH_PERIOD ? weight.period : weight.samples, 0);
}

static void margin_write(const struct graph_writer *writer, struct output *output)
{
	output_bytes(output, writer->margin.data, writer->margin.size);
}

/* Moves on to the frame that all of the node's samples go on to, if there is one. */
static struct error *run_advance(struct graph_writer *writer, uint32_t *id, bool *advanced)
{
	TRY(call_tree_expand(&writer->tree, *id));
	const struct call_node *node = node_at(writer, *id);
	*advanced = node->child_count == 1 &&
		    node_at(writer, node->first_child)->weight.samples == node->weight.samples;
	if (*advanced)
		*id = node->first_child;
	return NULL;
}

/* The frames that follow the node without a fork, one to a line. Leaves `node` at the last. */
static struct error *run_write(struct graph_writer *writer, uint32_t *node, uint64_t max,
			       struct output *output)
{
	for (uint64_t written = 0;; written++) {
		bool advanced;

		TRY(run_advance(writer, node, &advanced));
		if (!advanced)
			return NULL;
		if (written >= max)
			continue;
		margin_write(writer, output);
		TRY(name_write(writer, *node, "\n", output));
	}
}

static struct error *level_push(struct graph_writer *writer, uint32_t id, uint64_t fractal_whole)
{
	const struct graph_options *options = options_of(writer);
	const struct call_node *node = node_at(writer, id);
	uint64_t count = options->print_limit ? MIN(node->child_count, options->print_limit) :
						node->child_count;
	bool fractal = options->style == GRAPH_FRACTAL;

	return vector_push(
		&writer->levels,
		(struct graph_level){
			.next = node->first_child,
			.end = node->first_child + (uint32_t)count,
			.limited = count < node->child_count,
			.whole = fractal ? fractal_whole : writer->table->totals.items[0].period,
			.remaining = fractal && count ? fractal_whole : 0,
		});
}

static struct error *branch_write(struct graph_writer *writer, struct output *output)
{
	struct graph_level *level = vector_last(&writer->levels);
	uint32_t node = level->next++;
	struct weight weight = node_at(writer, node)->weight;

	level->remaining -= MIN(level->remaining, weight.period);
	bool open = level->next < level->end || level->limited || level->remaining > 0;
	margin_write(writer, output);
	output_text(output, OPEN_BRANCH "\n");
	margin_write(writer, output);
	output_text(output, open ? "|--" : " --");
	value_write(writer, weight, level->whole, output);
	output_text(output, "--");
	TRY(name_write(writer, node, "\n", output));
	output_text(&writer->margin, open ? OPEN_BRANCH : CLOSED_BRANCH);
	TRY(output_flush(&writer->margin));
	TRY(run_write(writer, &node, UINT64_MAX, output));
	return level_push(writer, node, node_at(writer, node)->onward.period);
}

/* A fractal graph accounts for what it leaves out. */
static void level_pop(struct graph_writer *writer, struct output *output)
{
	const struct graph_level *level = &writer->levels.items[--writer->levels.count];

	if (level->remaining > 0) {
		margin_write(writer, output);
		output_text(output, " --");
		percent_format_write(output, percent_of(level->remaining, level->whole), 0,
				     writer->colour);
		output_text(output, "--[...]\n");
	}
	if (writer->levels.count > 0)
		writer->margin.size -= BRANCH_WIDTH;
}

/* When rows are sorted by function first, a trunk does not repeat the row's own name. */
static bool trunk_repeats_row(const struct graph_writer *writer, uint32_t entry, uint32_t node)
{
	const struct report *report = writer->report;
	const struct report_options *options = &report->plan.options;

	return !options->fields && options->sort && text_after(options->sort, "sym") &&
	       report->frame_keys.list.items[node_at(writer, node)->label].function ==
		       histogram_frame_key(&writer->table->histogram, entry)->function;
}

/* The frames that all of the entry's samples share carry no figure. */
static struct error *trunk_write(struct graph_writer *writer, uint32_t entry, uint32_t *node,
				 bool *written, struct output *output)
{
	TRY(run_advance(writer, node, written));
	if (*written && trunk_repeats_row(writer, entry, *node))
		TRY(run_advance(writer, node, written));
	if (!*written)
		return NULL;
	output_text(output, MARGIN "|\n" MARGIN "---");
	TRY(name_write(writer, *node, "\n", output));
	output_text(&writer->margin, TRUNK_INDENT);
	/* No limit wraps round to the largest. */
	return run_write(writer, node, options_of(writer)->print_limit - 1, output);
}

static struct error *tree_write(struct graph_writer *writer, uint32_t entry, struct output *output)
{
	uint32_t node = CALL_TREE_ROOT;
	bool written;

	writer->margin.size = writer->levels.count = 0;
	output_text(&writer->margin, MARGIN);
	TRY(trunk_write(writer, entry, &node, &written, output));
	TRY(level_push(writer, node, node_at(writer, CALL_TREE_ROOT)->weight.period));
	while (writer->levels.count > 0 && !output->failure) {
		if (vector_last(&writer->levels)->next < vector_last(&writer->levels)->end)
			TRY(branch_write(writer, output));
		else
			level_pop(writer, output);
	}
	if (written || node_at(writer, node)->child_count > 0)
		output_char(output, '\n');
	return NULL;
}

static int chain_compare(const void *left, const void *right)
{
	const struct graph_chain *a = left, *b = right;

	return a->period != b->period ? COMPARE(b->period, a->period) : COMPARE(a->node, b->node);
}

static struct error *chains_collect(struct graph_writer *writer)
{
	uint64_t limit = options_of(writer)->print_limit;

	writer->chains.count = 0;
	for (uint32_t node = CALL_TREE_ROOT + 1; node < writer->tree.nodes.count; node++) {
		TRY(call_tree_expand(&writer->tree, node));
		struct weight own = call_node_own(node_at(writer, node));
		if (own.samples > 0 && own.period >= writer->tree.options.min_period)
			TRY(vector_push(&writer->chains, (struct graph_chain){ own.period, node }));
	}
	vector_sort(&writer->chains, chain_compare);
	if (limit)
		writer->chains.count = MIN(writer->chains.count, limit);
	return NULL;
}

static struct error *chain_write(struct graph_writer *writer, uint32_t node, struct output *output)
{
	bool flat = options_of(writer)->style == GRAPH_FLAT;

	output_text(output, flat ? CLOSED_BRANCH : "");
	value_write(writer, call_node_own(node_at(writer, node)),
		    writer->table->totals.items[0].period, output);
	output_char(output, flat ? '\n' : ' ');
	for (writer->frames.count = 0; node != CALL_TREE_ROOT; node = node_at(writer, node)->parent)
		TRY(vector_push(&writer->frames, node));
	for (size_t i = writer->frames.count; i-- > 0;) {
		output_text(output, flat ? FLAT_INDENT : "");
		TRY(name_write(writer, writer->frames.items[i],
			       flat || i == 0 ? "\n" : writer->joint, output));
	}
	output_text(output, flat ? "\n" : "");
	return NULL;
}

struct error *graph_write(struct graph_writer *writer, uint32_t entry, struct output *output)
{
	enum graph_style style = options_of(writer)->style;

	TRY(call_tree_start(&writer->tree, entry));
	if (node_at(writer, CALL_TREE_ROOT)->child_count == 0)
		return NULL;
	if (style == GRAPH_ABSOLUTE || style == GRAPH_FRACTAL)
		return tree_write(writer, entry, output);
	TRY(chains_collect(writer));
	vector_each(chain, &writer->chains)
		TRY(chain_write(writer, chain->node, output));
	return NULL;
}

void graph_writer_free(struct graph_writer *writer)
{
	call_tree_free(&writer->tree);
	vector_free(&writer->levels);
	vector_free(&writer->chains);
	vector_free(&writer->frames);
	vector_free(&writer->names);
	output_free(&writer->texts);
	output_free(&writer->margin);
	output_free(&writer->scratch);
}
