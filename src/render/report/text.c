#include "render/report/text.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/text.h"
#include "render/report/hierarchy.h"
#include "render/report/rows.h"
#include "render/trace.h"

static void comment_write(const char *label, const char *text, struct output *output)
{
	output_text(output, label);
	escape_terminal(output, text);
	output_char(output, '\n');
}

void notes_write_comments(const struct notes *notes, struct output *output)
{
	vector_each(note, &notes->list) {
		comment_write("# Note: ", note->message, output);
		if (note->hint)
			comment_write("#   hint: ", note->hint, output);
	}
	if (notes->list.count > 0)
		output_text(output, "#\n");
}

static bool names_one_thing(const char *list)
{
	return list && !strchr(list, ',') && !text_after(list, "file://");
}

/* Gives the group keys that a filter pins to one value, and names those unless `output` is NULL. */
static unsigned pins_write(const struct report *report, const struct filter_options *filters,
			   struct output *output)
{
	const struct {
		enum group_key group_key;
		const char *label, *list;
	} pins[] = {
		{ GROUP_KEY_COMM, "# comm: ", filters->comms },
		{ GROUP_KEY_DSO, "# dso: ", filters->dsos },
		{ GROUP_KEY_FUNCTION, "# symbol: ", filters->symbols },
	};
	unsigned pinned = 0;

	for (size_t i = 0; i < COUNT_OF(pins); i++) {
		if (!(report->plan.group_keys & pins[i].group_key) ||
		    !names_one_thing(pins[i].list))
			continue;
		pinned |= pins[i].group_key;
		if (output)
			comment_write(pins[i].label, pins[i].list, output);
	}
	return pinned;
}

static void events_write(const struct report *report, const struct result_table *table,
			 struct output *output)
{
	const struct recording *recording = report->session->recording;
	const struct recorded_event *first = table->events.items[0];
	const struct recorded_event *leader = recording->events.items[first->leader];
	enum report_grouping grouping = report->plan.options.grouping;
	bool is_group = grouping != GROUP_WALL && grouping != GROUP_NONE &&
			recording_group_size(recording, leader) > 1;
	bool plural =
		is_group || table->events.count > 1 || recording_group_size(recording, first) > 1;

	output_text(output, plural ? "events '" : "event '");
	if (is_group) {
		bool named = leader->group_name && !text_equal(leader->group_name, "{anon_group}");

		escape_terminal(output, named ? leader->group_name : "anon group");
		output_text(output, " { ");
	}
	vector_each(event, &table->events) {
		if (*event != first)
			output_text(output, grouping == GROUP_WALL ? " + " : ", ");
		escape_terminal(output, (*event)->name);
	}
	output_text(output, is_group ? " }'\n" : "'\n");
}

static void sort_order_write(const struct report_plan *plan, struct output *output)
{
	const char *before = "# Sort order   : ";

	for (uint32_t i = 0; i < plan->column_count; i++) {
		const struct key *key = plan->columns[plan->order[i]].key;

		if (key_is_measure(key))
			continue;
		output_format(output, "%s%s", before, key->name);
		before = ",";
	}
	output_char(output, '\n');
}

static void summary_write(const struct report *report, const struct result_table *table,
			  struct output *output)
{
	struct weight whole = { 0 };
	const char *unit = " KMG";

	vector_each(column, &table->totals)
		weight_add(&whole, *column);
	for (; whole.samples > 1000 && unit[1]; unit++)
		whole.samples /= 1000;
	output_format(output, "# Samples: %" PRIu64 "%c of ", whole.samples, *unit);
	events_write(report, table, output);
	if (report->plan.options.mode == REPORT_MEMORY) {
		output_format(output, "# Total weight : %" PRIu64 "\n", whole.period);
		sort_order_write(&report->plan, output);
	} else {
		output_format(output, "# Event count (approx.): %" PRIu64 "\n", whole.period);
	}
	output_text(output, "#\n");
}

struct error *report_write_text(const struct report *report, const struct notes *notes,
				const struct text_style *style, struct output *output)
{
	struct grid_style grid_style = {
		.separator = style->separator,
		.colour = style->colour,
		.pinned_group_keys =
			pins_write(report, style->filters, style->quiet ? NULL : output),
	};
	struct grid grid;

	if (!style->quiet) {
		output_format(output, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			      report->session->quality.lost_samples);
		notes_write_comments(notes, output);
	}
	vector_each(table, &report->tables) {
		TRY(grid_measure(&grid, report, table, grid_style));
		if (!style->quiet)
			summary_write(report, table, output);
		if (!style->quiet && !style->hierarchy)
			grid_write_titles(&grid, output);
		TRY(style->hierarchy ? hierarchy_write(&grid, !style->quiet, output) :
				       rows_write(&grid, output));
		output_text(output, "\n\n");
	}
	return NULL;
}

const struct trace_writer report_trace_writer = { trace_write, trace_write_field,
						  trace_printer_close };
