#include <ctype.h>
#include <inttypes.h>

#include "base/escape.h"
#include "render/stat/format.h"

/* A line being written. Numbers are quoted like any field, since the separator may be '.'. */
struct line {
	struct output *output;
	const char *separator;
	bool on_terminal;
	struct output field; /* the one in hand */
	size_t count;
};

static void line_end(struct line *line)
{
	output_char(line->output, '\n');
	output_free(&line->field);
}

/* Declares a line that ends with its scope. */
#define LINE(name, writer)                                                \
	CLEANUP(line_end)                                                 \
	struct line name = { (writer)->output, (writer)->style.separator, \
			     (writer)->style.on_terminal }

static void field_end(struct line *line)
{
	if (line->count++)
		output_text(line->output, line->separator);
	escape_csv(line->output, output_string(&line->field), line->separator);
	line->field.size = 0;
}

#define field_format(line, ...) (output_format(&(line)->field, __VA_ARGS__), field_end(line))

static void field_text(struct line *line, const char *text)
{
	if (line->on_terminal)
		escape_terminal(&line->field, text);
	else
		output_text(&line->field, text);
	field_end(line);
}

static void place_write(struct line *line, const struct stat_writer *writer,
			const struct stat_sheet *sheet, const struct stat_row *row)
{
	/* perf pads the time with spaces, which as separators would make empty fields. */
	bool padded = line->separator[0] != ' ';

	if (sheet->is_interval) {
		sheet_write_time(sheet, padded ? 6 : 0, &line->field);
		field_end(line);
	} else if (writer->style.mark_summary) {
		field_format(line, "%*s", padded ? 16 : 0, "summary");
	}
	if (sheet->grouping != STAT_IN_ALL)
		field_text(line, row->place->label);
	if (grouping_shows_cpu_count(sheet->grouping))
		field_format(line, "%" PRIu32, row->cpu_count);
}

static void figure_write(struct line *line, const struct stat_figure *figure)
{
	struct shown_figure shown = figure_show(figure, true);

	if (figure->unavailable) {
		field_text(line, UNAVAILABLE_TEXT);
		field_format(line, "%s (%s)", figure->name, figure->unavailable);
		return;
	}
	field_format(line, "%.*f", shown.decimals, shown.value);
	field_format(line, "%s%s%s", shown.prefix, shown.unit,
		     figure->is_default ? " " DEFAULT_TEXT : "");
}

static void count_write(struct line *line, const struct stat_writer *writer,
			const struct stat_row *row)
{
	if (row->state == STAT_COUNTED)
		field_format(line, "%.*f", row_decimals(row), row->value);
	else
		field_text(line, row_state_text(row));
	field_text(line, row->event->unit);
	field_text(line, row->event->name);
	if (writer->style.with_cgroups)
		field_text(line, row->event->cgroup ? row->event->cgroup : "");
	if (writer->style.with_spread)
		field_format(line, "%.2f%%", row->spread);
	field_format(line, "%" PRIu64, row->running);
	field_format(line, "%.2f", row_percent_running(row));
}

/*
 * The last field of a row without a figure is free to say what is special about its value. perf has
 * no such text, so it goes without the separator, and a script that splits lines still works.
 */
static void remark_write(struct line *line, const struct stat_row *row)
{
	const char *reason = row_reason(row);

	field_text(line, "");
	for (const char *at = reason ?: row->is_default ? DEFAULT_TEXT : ""; *at; at++) {
		if (!ispunct((unsigned char)*at) || !strchr(line->separator, *at))
			output_char(&line->field, *at);
	}
	field_end(line);
}

static void csv_row(struct stat_writer *writer, const struct stat_sheet *sheet,
		    const struct stat_row *row)
{
	const struct stat_figure *figure = figure_next_shown(row->figures);
	size_t figure_column = 0;

	do {
		LINE(line, writer);

		place_write(&line, writer, sheet, row);
		if (!figure_column)
			count_write(&line, writer, row);
		while (line.count < figure_column)
			field_text(&line, "");
		figure_column = line.count;
		if (figure)
			figure_write(&line, figure);
		else
			remark_write(&line, row);
	} while (figure && (figure = figure_next_shown(figure->next)));
}

/* As in perf, every line of figures ends with a separator. */
static void csv_matrix_line(struct stat_writer *writer, const struct stat_sheet *sheet,
			    const struct matrix *matrix, const struct matrix_line *figures)
{
	const char *cgroup = figures->row->event->cgroup;
	LINE(line, writer);

	place_write(&line, writer, sheet, figures->row);
	if (matrix->has_cgroups)
		field_text(&line, cgroup ? cgroup : "");
	for (size_t column = 0; column < matrix_width(matrix); column++) {
		const struct stat_figure *figure = matrix_cell(figures, column);

		if (figure && !figure->unavailable)
			field_format(&line, "%.*f", figure_show(figure, false).decimals,
				     figure->value);
		else
			field_text(&line, "");
	}
	field_text(&line, "");
}

static void csv_begin(struct stat_writer *writer, const struct stat_sheet *sheet,
		      const struct matrix *matrix)
{
	if (!matrix || matrix_width(matrix) == writer->columns_headed)
		return;
	LINE(line, writer);
	if (sheet->is_interval)
		field_text(&line, line.separator[0] == ' ' ? "time" : " time");
	if (sheet->grouping != STAT_IN_ALL)
		field_text(&line, grouping_layout(sheet->grouping)->key);
	if (grouping_shows_cpu_count(sheet->grouping))
		field_text(&line, "cpus");
	if (matrix->has_cgroups)
		field_text(&line, "cgroup");
	for (size_t column = 0; column < matrix_width(matrix); column++)
		field_text(&line, matrix_heading(matrix, column));
	field_text(&line, "");
}

const struct format csv_format = { csv_begin, csv_row, csv_matrix_line, NULL, comment_write };
