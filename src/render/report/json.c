#include "render/report/json.h"

#include <inttypes.h>

#include "base/escape.h"
#include "render/report/code_names.h"
#include "render/report/graph.h"

struct pending_node {
	uint32_t node, depth;
};

struct json_writer {
	const struct report *report;
	const struct result_table *sheet;
	struct output *output;
	struct output scratch;
	struct call_tree tree;
	VECTOR(struct pending_node) pending;
};

static void json_writer_free(struct json_writer *writer)
{
	output_free(&writer->scratch);
	call_tree_free(&writer->tree);
	vector_free(&writer->pending);
}

void notes_write_json(const struct notes *notes, struct output *output)
{
	output_char(output, '[');
	vector_each(note, &notes->list) {
		output_text(output,
			    note == notes->list.items ? "{\"message\": " : ", {\"message\": ");
		escape_json(output, note->message);
		output_text(output, ", \"hint\": ");
		if (note->hint)
			escape_json(output, note->hint);
		else
			output_text(output, "null");
		output_char(output, '}');
	}
	output_char(output, ']');
}

/* Of a member that is not the first in its object. */
static void name_write(struct output *output, const char *name)
{
	output_text(output, ", ");
	escape_json(output, name);
	output_text(output, ": ");
}

static void count_write(struct output *output, const char *name, uint64_t count)
{
	name_write(output, name);
	output_decimal(output, count, 0);
}

static void percent_write(struct json_writer *writer, const char *name, uint64_t period)
{
	name_write(writer->output, name);
	output_format(writer->output, "%.4f",
		      percent_of(period, writer->sheet->wholes.items[0].period));
}

/* Writes what the scratch output holds, and empties that. */
static void scratch_write(struct json_writer *writer, const char *name)
{
	name_write(writer->output, name);
	escape_json(writer->output, output_string(&writer->scratch));
	writer->scratch.size = 0;
}

static void cell_write_member(struct json_writer *writer, const struct cell *cell)
{
	const struct key *key = cell->key;
	uint64_t samples = cell->tally->self.samples;

	if (key->kind == KEY_TEXT) {
		cell_write(cell, &writer->scratch);
		scratch_write(writer, key->name);
	} else if (key->kind == KEY_RISING) {
		name_write(writer->output, key->name);
		output_format(writer->output, "%" PRId64, (int64_t)cell_number(cell));
	} else if (!key_is_measure(key)) {
		count_write(writer->output, key->name, cell_number(cell));
	} else if (key->kind == MEASURE_MEAN) {
		name_write(writer->output, key->name);
		output_format(writer->output, "%.4f",
			      samples ? (double)cell_number(cell) / (double)samples : 0);
	} else if (key->extra != EXTRA_NONE) {
		percent_write(writer, key->name, cell_number(cell));
	}
}

static void node_write(struct json_writer *writer, struct pending_node at)
{
	const struct report_options *options = &writer->report->plan.options;
	const struct call_node *node = &writer->tree.nodes.items[at.node];
	const struct frame_key *frame_key = &writer->report->frame_keys.list.items[node->label];
	struct output *output = writer->output;

	output_text(output, "\n   {\"depth\": ");
	output_decimal(output, at.depth, 0);
	name_write(output, "symbol");
	escape_json(output, frame_key->function->name);
	naming_write_dso(frame_key->location.dso, options, &writer->scratch);
	scratch_write(writer, "dso");
	if (frame_key->function->kind == FUNCTION_INLINED)
		output_text(output, ", \"inlined\": true");
	if (options->graph.key != GRAPH_BY_FUNCTION) {
		naming_write_line(frame_key, options, true, &writer->scratch);
		scratch_write(writer, "srcline");
	}
	if (options->graph.key == GRAPH_BY_ADDRESS) {
		output_format(&writer->scratch, "0x%" PRIx64, frame_key->location.offset);
		scratch_write(writer, "address");
	}
	count_write(output, "samples", node->weight.samples);
	count_write(output, "period", node->weight.period);
	output_char(output, '}');
}

static struct error *children_queue(struct json_writer *writer, uint32_t id, uint32_t depth)
{
	uint64_t limit = writer->report->plan.options.graph.print_limit;

	TRY(call_tree_expand(&writer->tree, id));
	const struct call_node *node = &writer->tree.nodes.items[id];
	for (uint32_t i = node->child_count; i-- > 0;) {
		if (!limit || i < limit)
			TRY(vector_push(&writer->pending,
					(struct pending_node){ node->first_child + i, depth }));
	}
	return NULL;
}

/* A flat list with depths, since few parsers take objects nested as deeply as a stack can be. */
static struct error *graph_write_list(struct json_writer *writer, uint32_t entry)
{
	TRY(call_tree_start(&writer->tree, entry));
	TRY(children_queue(writer, CALL_TREE_ROOT, 0));
	output_text(writer->output, ", \"graph\": [");
	while (writer->pending.count > 0) {
		struct pending_node at = writer->pending.items[--writer->pending.count];

		node_write(writer, at);
		TRY(children_queue(writer, at.node, at.depth + 1));
		if (writer->pending.count > 0)
			output_char(writer->output, ',');
	}
	output_char(writer->output, ']');
	return NULL;
}

static struct error *row_write(struct json_writer *writer, uint32_t entry)
{
	const struct report_plan *plan = &writer->report->plan;
	const struct hist_counts *tally = histogram_counts(&writer->sheet->table, entry, 0);
	struct output *output = writer->output;

	output_text(output, "\n  {\"samples\": ");
	output_decimal(output, tally->self.samples, 0);
	count_write(output, "period", tally->self.period);
	percent_write(writer, "overhead", tally->self.period);
	if (plan->children) {
		count_write(output, "samples_children", tally->total.samples);
		count_write(output, "period_children", tally->total.period);
		percent_write(writer, "overhead_children", tally->total.period);
	}
	for (uint32_t i = 0; i < plan->column_count; i++) {
		struct cell cell =
			report_cell(writer->report, writer->sheet, entry, &plan->columns[i], 0);

		cell.bare = true;
		cell_write_member(writer, &cell);
	}
	if (plan->group_keys & GROUP_KEY_FUNCTION &&
	    histogram_spot(&writer->sheet->table, entry)->function->kind == FUNCTION_INLINED)
		output_text(output, ", \"inlined\": true");
	if (writer->sheet->graphs)
		TRY(graph_write_list(writer, entry));
	output_char(output, '}');
	return NULL;
}

static struct error *sheet_write(const struct report *report, const struct result_table *sheet,
				 struct output *output)
{
	CLEANUP(json_writer_free)
	struct json_writer writer = { report, sheet, output,
				      .tree = graph_tree_make(report, sheet) };

	vector_each(event, &sheet->events)
		output_format(&writer.scratch, "%s%s", event == sheet->events.items ? "" : " + ",
			      (*event)->name);
	output_text(output, "\n {\"name\": ");
	escape_json(output, output_string(&writer.scratch));
	writer.scratch.size = 0;
	count_write(output, "samples", sheet->wholes.items[0].samples);
	count_write(output, "period", sheet->wholes.items[0].period);
	output_text(output, ", \"rows\": [");
	for (size_t i = 0; i < sheet->rows.count && !output->failure; i++) {
		output_text(output, i ? "," : "");
		TRY(row_write(&writer, sheet->rows.items[i]));
	}
	output_text(output, "]}");
	return output_flush(&writer.scratch);
}

struct error *report_write_json(const struct report *report, const struct notes *notes,
				struct output *output)
{
	output_text(output, "{\"notes\": ");
	notes_write_json(notes, output);
	count_write(output, "lost_samples", report->session->quality.lost_samples);
	output_text(output, ", \"events\": [");
	vector_each(sheet, &report->sheets) {
		output_text(output, sheet == report->sheets.items ? "" : ",");
		TRY(sheet_write(report, sheet, output));
	}
	output_text(output, "]}\n");
	return NULL;
}
