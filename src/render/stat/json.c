#include "base/json_writer.h"
#include "render/stat/format.h"

static void line_end(struct json_writer *json)
{
	json_close(json, '}');
	output_char(json->output, '\n');
}

/* Declares an object, on a line of its own and with perf's colons, that ends with its scope. */
#define OBJECT(name, writer)                                                              \
	CLEANUP(line_end) struct json_writer name = { (writer)->output, .colon = " : " }; \
	json_open(&name, NULL, '{')

static void place_write(struct json_writer *json, const struct stat_sheet *sheet,
			const struct stat_row *row)
{
	const char *key = grouping_layout(sheet->grouping)->key;

	if (sheet->is_interval)
		sheet_write_time(sheet, 0, json_put(json, "interval"));
	if (sheet->grouping == STAT_PER_CPU && row->place->number >= 0)
		output_format(json_put(json, key), "\"%d\"", row->place->number);
	else if (sheet->grouping == STAT_PER_CPU)
		json_put_text(json, "core", row->place->label);
	else if (key)
		json_put_text(json, key, row->place->label);
	if (grouping_shows_cpu_count(sheet->grouping))
		json_put_u64(json, "aggregate-number", row->cpu_count);
}

static void count_write(struct json_writer *json, const struct stat_writer *writer,
			const struct stat_row *row)
{
	if (row->state == STAT_COUNTED)
		output_format(json_put(json, "counter-value"), "\"%f\"", row->value);
	else
		json_put_text(json, "counter-value", row_state_text(row));
	json_put_text(json, "unit", row->event->unit);
	json_put_text(json, "event", row->event->name);
	if (writer->style.with_cgroups)
		json_put_text(json, "cgroup", row->event->cgroup ? row->event->cgroup : "");
	if (writer->style.with_spread)
		json_put_double(json, "variance", "%.2f", row->spread);
	json_put_u64(json, "event-runtime", row->running);
	json_put_double(json, "pcnt-running", "%.2f", row_percent_running(row));
	json_put_optional(json, "reason", row_reason(row));
	if (row->partial)
		output_format(json_put(json, "partial-value"), "\"%f\"", row->value);
	if (row->is_default)
		json_put_bool(json, "default", true);
}

static void figure_write(struct json_writer *json, const struct stat_figure *figure)
{
	static const char *const verdicts[] = { NULL, "good", "less good", "nearly bad", "bad" };
	struct shown_figure shown = figure_show(figure, true);
	AUTO_OUTPUT struct output unit = { 0 };

	output_format(&unit, "%s%s", shown.prefix, shown.unit);
	output_format(json_put(json, "metric-value"), figure->unavailable ? "null" : "%.*f",
		      MAX(shown.decimals, 6), shown.value);
	json_put_text(json, "metric-unit", output_string(&unit));
	json_put_optional(json, "metric-unavailable", figure->unavailable);
	if (figure->verdict && !figure->unasked)
		json_put_text(json, "metric-threshold", verdicts[figure->verdict]);
	if (figure->is_default)
		json_put_bool(json, "metric-default", true);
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
		OBJECT(json, writer);

		place_write(&json, sheet, row);
		if (at == first)
			count_write(&json, writer, row);
		figure_write(&json, at);
	}
}

/* The values are strings, as in perf 7.2: 6.1 does not write JSON here. */
static void json_matrix_line(struct stat_writer *writer, const struct stat_sheet *sheet,
			     const struct matrix *matrix, const struct matrix_line *line)
{
	OBJECT(json, writer);

	place_write(&json, sheet, line->row);
	json_put_optional(&json, "cgroup", line->row->event->cgroup);
	for (size_t column = 0; column < matrix_width(matrix); column++) {
		const struct stat_figure *figure = matrix_cell(line, column);
		struct output *output = json_put(&json, matrix_heading(matrix, column));

		if (figure && !figure->unavailable)
			output_format(output, "\"%.*f\"", figure_show(figure, false).decimals,
				      figure->value);
		else
			output_text(output, "null");
	}
}

static void json_remark(struct stat_writer *writer, const char *message, const char *hint)
{
	OBJECT(json, writer);

	json_put_text(&json, "note", message);
	json_put_optional(&json, "hint", hint);
}

const struct format json_format = { NULL, json_row, json_matrix_line, NULL, json_remark };
