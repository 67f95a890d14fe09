#include <inttypes.h>

#include "analysis/report/code_names.h"
#include "base/clock.h"
#include "base/escape.h"
#include "render/report/changes.h"
#include "render/report/grid.h"
#include "render/report/text.h"
#include "session/event_kind.h"

struct change_cell {
	const struct change *change;
	const struct changes_style *style;
	bool milliseconds;
};

static void amount_write(const struct change_cell *cell, double amount, struct output *output)
{
	if (cell->milliseconds)
		output_format(output, "%.2f ms", amount / (double)MILLISECOND);
	else
		output_format(output, "%.0f", amount);
}

static void difference_write(const struct change_cell *cell, struct output *output)
{
	double difference = change_difference(cell->change);

	output_text(output, difference > 0 ? "+" : "");
	amount_write(cell, difference, output);
}

static void noise_write(const struct change_cell *cell, struct output *output)
{
	amount_write(cell, change_noise(cell->change), output);
}

static void before_write(const struct change_cell *cell, struct output *output)
{
	amount_write(cell, (double)cell->change->weights[SIDE_BEFORE].period, output);
}

static void after_write(const struct change_cell *cell, struct output *output)
{
	amount_write(cell, (double)cell->change->weights[SIDE_AFTER].period, output);
}

static void ratio_write(const struct change_cell *cell, struct output *output)
{
	uint64_t before = cell->change->weights[SIDE_BEFORE].period;
	uint64_t after = cell->change->weights[SIDE_AFTER].period;

	if (before && after)
		output_format(output, "%.2fx", (double)after / (double)before);
	else
		output_text(output, before ? "gone" : "new");
}

static void verdict_write(const struct change_cell *cell, struct output *output)
{
	if (change_is_noise(cell->change))
		output_text(output, "noise");
	else
		output_text(output, change_difference(cell->change) > 0 ? "more" : "less");
}

static void comm_write(const struct change_cell *cell, struct output *output)
{
	output_text(output, cell->change->comm);
}

static void command_line_write(const struct change_cell *cell, struct output *output)
{
	output_text(output, cell->change->command_line);
}

static void object_write(const struct change_cell *cell, struct output *output)
{
	const char *before = change_object(cell->change, SIDE_BEFORE, cell->style);
	const char *after = change_object(cell->change, SIDE_AFTER, cell->style);

	if (before && after && !text_equal(before, after))
		output_format(output, "%s -> %s", before, after);
	else if (before || after)
		output_text(output, after ? after : before);
}

static void name_write(const struct change_cell *cell, struct output *output)
{
	name_write_function(cell->change->name, cell->style->full_names, output);
}

static const struct change_column {
	const char *title;
	void (*write)(const struct change_cell *cell, struct output *output);
	unsigned group_key; /* 0 for a figure, which is always shown, and aligned to the right */
} columns[] = {
	{ "Change", difference_write },
	{ "Noise", noise_write },
	{ "Ratio", ratio_write },
	{ "Verdict", verdict_write },
	{ "Before", before_write },
	{ "After", after_write },
	{ "Command", comm_write, GROUP_KEY_COMM },
	{ "Command Line", command_line_write, GROUP_KEY_COMMAND_LINE },
	{ "Shared Object", object_write, GROUP_KEY_DSO },
	{ "Symbol", name_write, GROUP_KEY_FUNCTION },
};

struct changes_writer {
	struct change_cell cell;
	const struct change_column *shown[COUNT_OF(columns)];
	int widths[COUNT_OF(columns)];
	size_t count;
	struct output *scratch, *output;
};

/* Without a change, the titles. */
static const char *field_text(struct changes_writer *writer, size_t column)
{
	writer->scratch->size = 0;
	if (writer->cell.change)
		writer->shown[column]->write(&writer->cell, writer->scratch);
	else
		output_text(writer->scratch, writer->shown[column]->title);
	/* A figure may begin with its sign, and is no name. */
	if (!writer->shown[column]->group_key)
		return field_separate(writer->scratch, writer->cell.style->separator);
	return field_protect(writer->scratch, writer->cell.style->separator);
}

static void line_measure(struct changes_writer *writer, const struct change *change)
{
	writer->cell.change = change;
	for (size_t i = 0; i < writer->count && !writer->cell.style->separator; i++) {
		int width = escape_width(field_text(writer, i));

		writer->widths[i] = MAX(writer->widths[i], width);
	}
}

static void line_write(struct changes_writer *writer, const struct change *change)
{
	const struct changes_style *style = writer->cell.style;
	bool colour = change && style->colour && !change_is_noise(change);
	struct output *output = writer->output;

	writer->cell.change = change;
	if (colour)
		output_text(output, change_difference(change) > 0 ? "\033[31m" : "\033[32m");
	output_text(output, !change ? "# " : style->separator ? "" : "  ");
	for (size_t i = 0; i < writer->count; i++) {
		int width = writer->shown[i]->group_key ? -writer->widths[i] : writer->widths[i];

		if (i > 0)
			output_text(output, style->separator ? style->separator : "  ");
		escape_padded(output, field_text(writer, i), i + 1 < writer->count ? width : 0);
	}
	output_text(output, colour ? "\033[m\n" : "\n");
}

static void summary_write(struct changes_writer *writer, const struct event_changes *event)
{
	static const char *const labels[] = { "# Before: ", "# After:  " };
	struct change_cell *cell = &writer->cell;
	struct output *output = writer->output;
	bool are_waits = recorded_has_wait_facts(event->events[SIDE_BEFORE]);

	cell->change = &event->total;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		output_text(output, labels[side]);
		amount_write(cell, (double)event->total.weights[side].period, output);
		output_format(output, " in %" PRIu64 " %s of '", event->total.weights[side].samples,
			      are_waits ? "waits" : "samples");
		escape_terminal(output, event->events[side]->name);
		output_text(output, "', from ");
		escape_terminal(output, cell->style->files[side]);
		output_char(output, '\n');
	}
	output_text(output, "# Change: ");
	difference_write(cell, output);
	output_text(output, " (");
	ratio_write(cell, output);
	output_format(output, "), which is %s the %s of ",
		      change_is_noise(cell->change) ? "within" : "beyond",
		      are_waits ? "waits' own spread" : "sampling noise");
	noise_write(cell, output);
	output_text(output, "\n#\n");
}

static void event_write(struct changes_writer *writer, const struct event_changes *event)
{
	const struct changes_style *style = writer->cell.style;
	const struct recorded_event *recorded = event->events[SIDE_BEFORE];

	writer->cell.milliseconds = !style->raw_periods && (recorded_is_clock(recorded) ||
							    recorded_has_wait_facts(recorded));
	memset(writer->widths, 0, sizeof(writer->widths));
	line_measure(writer, NULL);
	vector_each(change, &event->changes)
		line_measure(writer, change);
	if (!style->quiet) {
		summary_write(writer, event);
		line_write(writer, NULL);
	}
	vector_each(change, &event->changes) {
		if (change_is_shown(change, style))
			line_write(writer, change);
	}
}

struct error *changes_write_text(const struct comparison *comparison, const struct notes *notes,
				 const struct changes_style *style, struct output *output)
{
	AUTO_OUTPUT struct output scratch = { 0 };
	struct changes_writer writer = { .cell.style = style,
					 .scratch = &scratch,
					 .output = output };

	for (size_t i = 0; i < COUNT_OF(columns); i++) {
		if (!columns[i].group_key || columns[i].group_key & comparison->group_keys)
			writer.shown[writer.count++] = &columns[i];
	}
	if (!style->quiet)
		notes_write_comments(notes, output);
	vector_each(event, &comparison->events) {
		output_text(output, event == comparison->events.items ? "" : "\n");
		event_write(&writer, event);
	}
	return output_flush(&scratch);
}
