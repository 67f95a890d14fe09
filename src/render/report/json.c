#include "render/report/json.h"

#include <inttypes.h>

#include "analysis/report/code_names.h"
#include "render/report/graph.h"

struct pending_node {
	uint32_t node, depth;
};

struct table_writer {
	const struct report *report;
	const struct result_table *table;
	struct json_writer *json;
	struct output scratch;
	struct call_tree tree;
	VECTOR(struct pending_node) pending;
};

static void table_writer_free(struct table_writer *writer)
{
	output_free(&writer->scratch);
	call_tree_free(&writer->tree);
	vector_free(&writer->pending);
}

void notes_write_json(const struct notes *notes, struct json_writer *json)
{
	json_open(json, "notes", '[');
	vector_each(note, &notes->list) {
		json_open(json, NULL, '{');
		json_put_text(json, "message", note->message);
		json_put_text(json, "hint", note->hint);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void percent_write(struct table_writer *writer, const char *name, uint64_t period)
{
	json_put_double(writer->json, name, "%.4f",
			percent_of(period, writer->table->totals.items[0].period));
}

/* Writes what the scratch output holds, and empties that. */
static void scratch_write(struct table_writer *writer, const char *name)
{
	json_put_text(writer->json, name, output_string(&writer->scratch));
	writer->scratch.size = 0;
}

static void cell_write_member(struct table_writer *writer, const struct cell *cell)
{
	const struct key *key = cell->key;
	uint64_t samples = cell->counts->self.samples;

	if (key->kind == KEY_TEXT) {
		cell_write(cell, &writer->scratch);
		scratch_write(writer, key->name);
	} else if (key->kind == KEY_RISING) {
		json_put_i64(writer->json, key->name, (int64_t)cell_number(cell));
	} else if (!key_is_measure(key)) {
		json_put_u64(writer->json, key->name, cell_number(cell));
	} else if (key->kind == MEASURE_MEAN) {
		json_put_double(writer->json, key->name, "%.4f",
				samples ? (double)cell_number(cell) / (double)samples : 0);
	} else if (key->extra != EXTRA_NONE) {
		percent_write(writer, key->name, cell_number(cell));
	}
}

static void node_write(struct table_writer *writer, struct pending_node at)
{
	const struct report_options *options = &writer->report->plan.options;
	const struct call_node *node = &writer->tree.nodes.items[at.node];
	const struct frame_key *frame_key = &writer->report->frame_keys.list.items[node->label];
	struct json_writer *json = writer->json;

	json_break(json, "\n   ");
	json_open(json, NULL, '{');
	json_put_u64(json, "depth", at.depth);
	json_put_text(json, "symbol", frame_key->function->name);
	name_write_dso(frame_key->location.dso, options, &writer->scratch);
	scratch_write(writer, "dso");
	if (frame_key->function->kind == FUNCTION_INLINED)
		json_put_bool(json, "inlined", true);
	if (options->graph.key != GRAPH_BY_FUNCTION) {
		name_write_line(frame_key, options, true, &writer->scratch);
		scratch_write(writer, "srcline");
	}
	if (options->graph.key == GRAPH_BY_ADDRESS)
		json_put_address(json, "address", frame_key->location.offset);
	json_put_u64(json, "samples", node->weight.samples);
	json_put_u64(json, "period", node->weight.period);
	json_close(json, '}');
}

static struct error *children_queue(struct table_writer *writer, uint32_t id, uint32_t depth)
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
static struct error *graph_write_list(struct table_writer *writer, uint32_t entry)
{
	TRY(call_tree_start(&writer->tree, entry));
	TRY(children_queue(writer, CALL_TREE_ROOT, 0));
	json_open(writer->json, "graph", '[');
	while (writer->pending.count > 0) {
		struct pending_node at = writer->pending.items[--writer->pending.count];

		node_write(writer, at);
		TRY(children_queue(writer, at.node, at.depth + 1));
	}
	json_close(writer->json, ']');
	return NULL;
}

static struct error *row_write(struct table_writer *writer, uint32_t entry)
{
	const struct report_plan *plan = &writer->report->plan;
	const struct hist_counts *counts = histogram_counts(&writer->table->histogram, entry, 0);
	struct json_writer *json = writer->json;

	json_break(json, "\n  ");
	json_open(json, NULL, '{');
	json_put_u64(json, "samples", counts->self.samples);
	json_put_u64(json, "period", counts->self.period);
	percent_write(writer, "overhead", counts->self.period);
	if (plan->children) {
		json_put_u64(json, "samples_children", counts->total.samples);
		json_put_u64(json, "period_children", counts->total.period);
		percent_write(writer, "overhead_children", counts->total.period);
	}
	for (uint32_t i = 0; i < plan->column_count; i++) {
		struct cell cell =
			report_cell(writer->report, writer->table, entry, &plan->columns[i], 0);

		cell.bare = true;
		cell_write_member(writer, &cell);
	}
	if (plan->group_keys & GROUP_KEY_FUNCTION &&
	    histogram_frame_key(&writer->table->histogram, entry)->function->kind ==
		    FUNCTION_INLINED)
		json_put_bool(json, "inlined", true);
	if (writer->table->graphs)
		TRY(graph_write_list(writer, entry));
	json_close(json, '}');
	return NULL;
}

static struct error *table_write(const struct report *report, const struct result_table *table,
				 struct json_writer *json)
{
	CLEANUP(table_writer_free)
	struct table_writer writer = { report, table, json,
				       .tree = graph_tree_make(report, table) };

	vector_each(event, &table->events)
		output_format(&writer.scratch, "%s%s", event == table->events.items ? "" : " + ",
			      (*event)->name);
	json_break(json, "\n ");
	json_open(json, NULL, '{');
	scratch_write(&writer, "name");
	json_put_u64(json, "samples", table->totals.items[0].samples);
	json_put_u64(json, "period", table->totals.items[0].period);
	json_open(json, "rows", '[');
	for (size_t i = 0; i < table->rows.count && !json->output->failure; i++)
		TRY(row_write(&writer, table->rows.items[i]));
	json_close(json, ']');
	json_close(json, '}');
	return output_flush(&writer.scratch);
}

struct error *report_write_json(const struct report *report, const struct notes *notes,
				struct output *output)
{
	struct json_writer json = { output };

	json_open(&json, NULL, '{');
	notes_write_json(notes, &json);
	json_put_u64(&json, "lost_samples", report->session->quality.lost_samples);
	json_open(&json, "events", '[');
	vector_each(table, &report->tables)
		TRY(table_write(report, table, &json));
	json_close(&json, ']');
	json_close(&json, '}');
	output_char(output, '\n');
	return NULL;
}
