#include <inttypes.h>

#include "base/escape.h"
#include "render/stat/format.h"
#include "render/stat/place.h"

/* An object being written, on a line of its own. */
struct json_object_state {
	struct output *output;
	size_t count;
};

static void object_end(struct json_object_state *object)
{
	output_text(object->output, object->count ? "}\n" : "{}\n");
}

/* Declares an object that ends with its scope. */
#define OBJECT(name, writer) \
	CLEANUP(object_end) struct json_object_state name = { (writer)->output }

/* Gives the output, for the value. */
static struct output *member(struct json_object_state *object, const char *key)
{
	output_text(object->output, object->count++ ? ", " : "{");
	escape_json(object->output, key);
	output_text(object->output, " : ");
	return object->output;
}

static void place_write(struct json_object_state *object, const struct stat_sheet *sheet,
			const struct stat_row *row)
{
	const char *key = grouping_layout(sheet->grouping)->key;

	if (sheet->is_interval)
		sheet_write_time(sheet, 0, member(object, "interval"));
	if (sheet->grouping == STAT_PER_CPU && row->place->number >= 0)
		output_format(member(object, key), "\"%d\"", row->place->number);
	else if (sheet->grouping == STAT_PER_CPU)
		escape_json(member(object, "core"), row->place->label);
	else if (key)
		escape_json(member(object, key), row->place->label);
	if (grouping_shows_cpu_count(sheet->grouping))
		output_decimal(member(object, "aggregate-number"), row->cpu_count, 0);
}

static void count_write(struct json_object_state *object, const struct stat_writer *writer,
			const struct stat_row *row)
{
	if (row->state == STAT_COUNTED)
		output_format(member(object, "counter-value"), "\"%f\"", row->value);
	else
		escape_json(member(object, "counter-value"), row_state_text(row));
	escape_json(member(object, "unit"), row->event->unit);
	escape_json(member(object, "event"), row->event->name);
	if (writer->style.with_cgroups)
		escape_json(member(object, "cgroup"), row->event->cgroup ? row->event->cgroup : "");
	if (writer->style.with_spread)
		output_format(member(object, "variance"), "%.2f", row->spread);
	output_decimal(member(object, "event-runtime"), row->running, 0);
	output_format(member(object, "pcnt-running"), "%.2f", row_percent_running(row));
	if (row_reason(row))
		escape_json(member(object, "reason"), row_reason(row));
	if (row->partial)
		output_format(member(object, "partial-value"), "\"%f\"", row->value);
	if (row->is_default)
		output_text(member(object, "default"), "true");
}

static void figure_write(struct json_object_state *object, const struct stat_figure *figure)
{
	static const char *const verdicts[] = { NULL, "good", "less good", "nearly bad", "bad" };
	struct shown_figure shown = figure_show(figure, true);
	AUTO_OUTPUT struct output unit = { 0 };

	output_format(&unit, "%s%s", shown.prefix, shown.unit);
	output_format(member(object, "metric-value"), figure->unavailable ? "null" : "%.*f",
		      MAX(shown.decimals, 6), shown.value);
	escape_json(member(object, "metric-unit"), output_string(&unit));
	if (figure->unavailable)
		escape_json(member(object, "metric-unavailable"), figure->unavailable);
	if (figure->verdict && !figure->unasked)
		escape_json(member(object, "metric-threshold"), verdicts[figure->verdict]);
	if (figure->is_default)
		output_text(member(object, "metric-default"), "true");
}

static void json_row(struct stat_writer *writer, const struct stat_sheet *sheet,
		     const struct stat_row *row)
{
	/* perf 6.1 always has both keys, so its readers look for them. */
	static const struct stat_figure none = { .unit = "" };
	const struct stat_figure *first = figure_next_shown(row->figures);

	if (!first)
		first = &none;
	for (const struct stat_figure *at = first; at; at = figure_next_shown(at->next)) {
		OBJECT(object, writer);

		place_write(&object, sheet, row);
		if (at == first)
			count_write(&object, writer, row);
		figure_write(&object, at);
	}
}

/* The values are strings, as in perf 7.2: 6.1 does not write JSON here. */
static void json_matrix_line(struct stat_writer *writer, const struct stat_sheet *sheet,
			     const struct matrix *matrix, const struct matrix_line *line)
{
	OBJECT(object, writer);

	place_write(&object, sheet, line->row);
	if (line->row->event->cgroup)
		escape_json(member(&object, "cgroup"), line->row->event->cgroup);
	for (size_t column = 0; column < matrix_width(matrix); column++) {
		const struct stat_figure *figure = matrix_cell(line, column);
		struct output *output = member(&object, matrix_heading(matrix, column));

		if (figure && !figure->unavailable)
			output_format(output, "\"%.*f\"", figure_show(figure, false).decimals,
				      figure->value);
		else
			output_text(output, "null");
	}
}

static void json_remark(struct stat_writer *writer, const char *message, const char *hint)
{
	OBJECT(object, writer);

	escape_json(member(&object, "note"), message);
	if (hint)
		escape_json(member(&object, "hint"), hint);
}

const struct format json_format = { NULL, json_row, json_matrix_line, NULL, json_remark };
