#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "render/stat/format.h"

enum {
	VALUE_WIDTH = 18,
	NAME_WIDTH = 32,
	NAME_WIDTH_WITHOUT_VALUE = 25,
	FIGURE_WIDTH = 35,
	COLUMN_WIDTH = 20,
	THREAD_NAME_WIDTH = 16,
	SECONDS_WIDTH = 17,
	INTERVALS_BETWEEN_HEADINGS = 25,
};

static int unit_width(const struct stat_sheet *sheet)
{
	int width = (int)strlen("unit");

	for (size_t i = 0; i < sheet->event_count; i++)
		width = MAX(width, escape_width(sheet->events[i].unit));
	return width;
}

static int number_write(struct stat_writer *writer, double value, int width, int decimals)
{
	return number_format_write(&writer->style.number_format, writer->output, value, width,
				   decimals);
}

static void place_write(struct output *output, const struct stat_sheet *sheet,
			const struct stat_row *row)
{
	int width = grouping_layout(sheet->grouping)->width;

	if (sheet->is_interval) {
		sheet_write_time(sheet, 6, output);
		output_char(output, ' ');
	}
	if (sheet->grouping == STAT_PER_THREAD) {
		escape_padded(output, row->place->thread_name, THREAD_NAME_WIDTH);
		output_format(output, "-%-*d ", width - THREAD_NAME_WIDTH - 1, row->place->number);
	} else if (sheet->grouping != STAT_IN_ALL) {
		output_format(output, "%-*s ", width, row->place->label);
	}
	if (grouping_shows_cpu_count(sheet->grouping))
		output_format(output, "%4" PRIu32 " ", row->cpu_count);
}

/* Gives the columns that it took. */
static int figure_value_write(struct stat_writer *writer, const struct stat_figure *figure,
			      struct shown_figure shown, int width)
{
	static const char *const colours[] = { [STAT_GOOD] = "32",
					       [STAT_LESS_GOOD] = "33",
					       [STAT_NEARLY_BAD] = "35",
					       [STAT_BAD] = "31" };
	const char *colour = writer->style.colour ? colours[figure->verdict] : NULL;
	int sign_width = (int)strlen(shown.sign);

	if (colour)
		output_format(writer->output, "\033[%sm", colour);
	int used = number_write(writer, shown.value, width - MIN(sign_width, 1), shown.decimals);
	output_format(writer->output, "%s%s", shown.sign, colour ? "\033[m" : "");
	return used + sign_width;
}

static void figure_write(struct stat_writer *writer, const struct stat_figure *figure)
{
	struct shown_figure shown = figure_show(figure, true);
	AUTO_OUTPUT struct output words = { 0 };
	int used = (int)strlen(" # ");

	output_text(writer->output, " # ");
	if (figure->unavailable) {
		output_format(&words, UNAVAILABLE_TEXT " %s (%s)", figure->name,
			      figure->unavailable);
	} else {
		used += figure_value_write(writer, figure, shown, 8);
		output_format(&words, " %s%s%s", shown.prefix, shown.unit,
			      figure->is_default ? " " DEFAULT_TEXT : "");
	}
	escape_padded(writer->output, output_string(&words), MIN(used - FIGURE_WIDTH, 0));
}

static void spread_write(struct stat_writer *writer, double percent)
{
	if (!writer->style.with_spread || percent == 0)
		return;
	output_text(writer->output, "  ( +-");
	number_write(writer, percent, 6, 2);
	output_text(writer->output, "% )");
}

static void count_write(struct stat_writer *writer, const struct stat_sheet *sheet,
			const struct stat_row *row)
{
	struct output *output = writer->output;
	bool counted = row->state == STAT_COUNTED;

	if (counted)
		number_write(writer, row->value, VALUE_WIDTH, row_decimals(row));
	else
		output_format(output, "%*s", VALUE_WIDTH, row_state_text(row));
	output_char(output, ' ');
	escape_padded(output, row->event->unit, -unit_width(sheet));
	output_char(output, ' ');
	escape_padded(output, row->event->name, counted ? -NAME_WIDTH : -NAME_WIDTH_WITHOUT_VALUE);
	if (row->event->cgroup) {
		output_char(output, ' ');
		escape_terminal(output, row->event->cgroup);
	}
}

static void partial_write(struct stat_writer *writer, const struct stat_row *row)
{
	output_text(writer->output, " (partial: at least ");
	number_write(writer, row->value, 0, row_decimals(row));
	output_char(writer->output, ')');
}

static void table_row(struct stat_writer *writer, const struct stat_sheet *sheet,
		      const struct stat_row *row)
{
	const struct stat_figure *figure = figure_next_shown(row->figures);
	struct output *output = writer->output;

	place_write(output, sheet, row);
	count_write(writer, sheet, row);
	if (row->partial)
		partial_write(writer, row);
	if (!figure)
		output_repeat(output, ' ', row->partial ? 0 : FIGURE_WIDTH);
	while (figure) {
		figure_write(writer, figure);
		if (!(figure = figure_next_shown(figure->next)))
			break;
		output_char(output, '\n');
		place_write(output, sheet, row);
		output_repeat(output, ' ', VALUE_WIDTH + unit_width(sheet) + NAME_WIDTH + 2);
	}
	spread_write(writer, row->spread);
	if (row->running != row->enabled) {
		output_text(output, "  (");
		number_write(writer, row_percent_running(row), 0, 2);
		output_text(output, "%)");
	}
	output_text(output, row->is_default ? "  " DEFAULT_TEXT "\n" : "\n");
}

static int column_width(const struct matrix *matrix, size_t column)
{
	return MAX(COLUMN_WIDTH, escape_width(matrix_heading(matrix, column)));
}

static void cell_write(struct stat_writer *writer, const struct stat_figure *figure, int width)
{
	if (!figure || figure->unavailable) {
		escape_padded(writer->output, figure && !figure->unasked ? UNAVAILABLE_TEXT : "",
			      width);
		return;
	}
	struct shown_figure shown = figure_show(figure, false);
	const char *mark = figure->is_default ? " " DEFAULT_TEXT : "";
	shown.sign = strchr(shown.sign, '%') ? "%" : "";
	figure_value_write(writer, figure, shown, width - (int)strlen(mark));
	output_text(writer->output, mark);
}

static void table_matrix_line(struct stat_writer *writer, const struct stat_sheet *sheet,
			      const struct matrix *matrix, const struct matrix_line *line)
{
	place_write(writer->output, sheet, line->row);
	for (size_t column = 0; column < matrix_width(matrix); column++) {
		cell_write(writer, matrix_cell(line, column), column_width(matrix, column));
		output_char(writer->output, ' ');
	}
	if (line->row->event->cgroup)
		escape_terminal(writer->output, line->row->event->cgroup);
	output_char(writer->output, '\n');
}

static void matrix_heading_write(struct output *output, const struct matrix *matrix)
{
	for (size_t column = 0; column < matrix_width(matrix); column++) {
		escape_padded(output, matrix_heading(matrix, column), column_width(matrix, column));
		output_char(output, ' ');
	}
	output_text(output, matrix->has_cgroups ? "cgroup\n" : "\n");
}

static void interval_begin(struct stat_writer *writer, const struct stat_sheet *sheet,
			   const struct matrix *matrix)
{
	if (writer->intervals % INTERVALS_BETWEEN_HEADINGS != 0 && !writer->style.clear_screen &&
	    !(matrix && matrix_width(matrix) != writer->columns_headed))
		return;
	const char *heading = grouping_layout(sheet->grouping)->heading;
	if (matrix) {
		output_format(writer->output, "#           time%s ", heading);
		matrix_heading_write(writer->output, matrix);
	} else {
		output_format(writer->output, "#           time%s %*s %*s events\n", heading,
			      VALUE_WIDTH, "counts", unit_width(sheet), "unit");
	}
}

static void table_begin(struct stat_writer *writer, const struct stat_sheet *sheet,
			const struct matrix *matrix)
{
	struct output *output = writer->output;

	if (sheet->is_interval) {
		interval_begin(writer, sheet, matrix);
		return;
	}
	output_text(output, "\n Performance counter stats for ");
	escape_terminal(output, writer->style.subject);
	if (sheet->elapsed.count > 1)
		output_format(output, " (%" PRIu64 " runs)", sheet->elapsed.count);
	output_text(output, ":\n\n");
	if (matrix) {
		output_repeat(output, ' ',
			      (ptrdiff_t)strlen(grouping_layout(sheet->grouping)->heading));
		matrix_heading_write(output, matrix);
	}
}

/* As in perf, seconds take the locale's decimal mark but are not grouped. */
static void seconds_write(struct stat_writer *writer, double nanoseconds, int width, int decimals)
{
	struct number_format ungrouped = { .point = writer->style.number_format.point };

	number_format_write(&ungrouped, writer->output, nanoseconds / SECOND, width, decimals);
}

static void seconds_line(struct stat_writer *writer, uint64_t nanoseconds, const char *what)
{
	seconds_write(writer, (double)nanoseconds, SECONDS_WIDTH + 1, 9);
	output_format(writer->output, " seconds %s\n", what);
}

static void run_table_write(struct stat_writer *writer, const struct stat_sheet *sheet,
			    int decimals)
{
	struct output *output = writer->output;
	int indent = SECONDS_WIDTH - decimals - 1;

	output_format(output, "%*s# Table of individual measurements:\n", indent, "");
	for (size_t i = 0; i < sheet->elapsed.count; i++) {
		double run = (double)sheet->run_times[i], excess = run - sheet->elapsed.mean;

		seconds_write(writer, run, SECONDS_WIDTH + 1, decimals);
		output_text(output, excess < 0 ? " (-" : " (+");
		seconds_write(writer, fabs(excess), 0, decimals);
		output_text(output, ") ");
		/* One more mark for each 5% away from the mean. */
		output_repeat(output, '#', 1 + (ptrdiff_t)fmin(20 * fabs(excess) / run, 60));
		output_char(output, '\n');
	}
	output_format(output, "\n%*s# Final result:\n", indent, "");
}

static void mean_time_write(struct stat_writer *writer, const struct stat_sheet *sheet)
{
	double error = moments_error(&sheet->elapsed);
	/* Enough decimals for three digits of the error. */
	int decimals = 2 + (int)fmin(fmax(ceil(-log10(error / SECOND)), 0), 7);

	if (writer->style.with_run_table)
		run_table_write(writer, sheet, decimals);
	seconds_write(writer, sheet->elapsed.mean, SECONDS_WIDTH + 1, decimals);
	output_text(writer->output, " +- ");
	seconds_write(writer, error, 0, decimals);
	output_text(writer->output, " seconds time elapsed");
	spread_write(writer, error > 0 ? 100 * error / sheet->elapsed.mean : 0);
	output_char(writer->output, '\n');
}

static void table_end(struct stat_writer *writer, const struct stat_sheet *sheet)
{
	if (sheet->is_interval)
		return;
	if (sheet->event_count)
		output_char(writer->output, '\n');
	if (sheet->elapsed.count > 1) {
		mean_time_write(writer, sheet);
	} else {
		seconds_line(writer, sheet->times.elapsed, "time elapsed");
		if (sheet->times.has_usage && writer->style.with_usage) {
			bool wider = writer->style.was_disabled;

			output_char(writer->output, '\n');
			seconds_line(writer, sheet->times.command_user,
				     wider ? "user (whole command)" : "user");
			seconds_line(writer, sheet->times.command_system,
				     wider ? "sys (whole command)" : "sys");
			output_char(writer->output, '\n');
		}
	}
	output_char(writer->output, '\n');
}

const struct format table_format = { table_begin, table_row, table_matrix_line, table_end,
				     comment_write };
