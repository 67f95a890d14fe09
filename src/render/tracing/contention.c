#include "render/tracing/contention.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/text.h"
#include "render/tracing/durations.h"

static const struct {
	const char *name, *title;
	int width;
} figures[CONTENTION_FIGURES] = {
	{ "contended", "contended", 10 }, { "wait_total", "total wait", 12 },
	{ "wait_max", "max wait", 12 },	  { "wait_min", "min wait", 12 },
	{ "avg_wait", "avg wait", 12 },
};

/* The two columns that say what a row is. */
static const struct {
	const char *first, *second;
	int width;
} labels[] = {
	[CONTENTION_BY_CALLER] = { "type", "caller", 10 },
	[CONTENTION_BY_THREAD] = { "pid", "comm", 10 },
	[CONTENTION_BY_ADDRESS] = { "address", "symbol", 16 },
};

struct error *contention_figure_parse(const char *name, enum contention_figure *figure)
{
	for (*figure = 0; *figure < CONTENTION_FIGURES; ++*figure) {
		if (text_equal(figures[*figure].name, name))
			return NULL;
	}
	return error_hint(error_new(ERROR_USAGE, "unknown field '%s'", name),
			  "the fields are contended, wait_total, wait_max, wait_min and avg_wait");
}

static void header_write(enum contention_group group, const struct contention_style *style,
			 struct output *output)
{
	const char *separator = style->separator;

	output_text(output, separator ? "# output: " : "");
	for (size_t i = 0; i < style->column_count; i++)
		output_format(output, "%*s%s ", separator ? 0 : figures[style->columns[i]].width,
			      figures[style->columns[i]].title, separator ?: "");
	if (!separator) {
		output_format(output, "  %*s   %s\n\n", labels[group].width, labels[group].first,
			      labels[group].second);
		return;
	}
	output_format(output, "%s%s %s", labels[group].first, separator, labels[group].second);
	if (group == CONTENTION_BY_ADDRESS)
		output_format(output, "%s type", separator);
	output_char(output, '\n');
}

static void figure_write(const struct contention_row *row, enum contention_figure figure,
			 struct output *output)
{
	if (figure == CONTENTION_COUNT)
		output_decimal(output, row->waits.count, figures[figure].width);
	else
		duration_write(output, contention_figure(row, figure), figures[figure].width);
}

static void row_write(enum contention_group group, const struct contention_row *row,
		      const struct contention_style *style, struct output *output)
{
	for (size_t i = 0; i < style->column_count; i++) {
		figure_write(row, style->columns[i], output);
		output_char(output, ' ');
	}
	if (group == CONTENTION_BY_ADDRESS)
		output_format(output, "  %016" PRIx64 "    (%s)", row->address, row->type);
	else if (group == CONTENTION_BY_THREAD)
		output_format(output, "  %10d   ", row->tid);
	else
		output_format(output, "  %10s   ", row->type);
	escape_terminal(output, row->name ?: "");
}

static void row_write_csv(enum contention_group group, const struct contention_row *row,
			  const struct contention_style *style, struct output *output)
{
	const char *separator = style->separator;

	for (size_t i = 0; i < style->column_count; i++)
		output_format(output, "%" PRIu64 "%s ", contention_figure(row, style->columns[i]),
			      separator);
	if (group == CONTENTION_BY_ADDRESS) {
		output_format(output, "%" PRIx64 "%s %s %s", row->address, separator, separator,
			      row->type);
		return;
	}
	if (group == CONTENTION_BY_THREAD)
		output_format(output, "%d%s", row->tid, separator);
	else
		output_format(output, "%s%s", row->type, separator);
	/* A quote opens a field only if it comes first. */
	output_repeat(output, ' ', !strstr(row->name, separator) && !strpbrk(row->name, "\"\r\n"));
	escape_csv(output, row->name, separator);
}

void contention_write(const struct contention *contention, const struct contention_style *style,
		      struct output *output)
{
	if (!style->no_header)
		header_write(contention->group, style, output);
	for (size_t i = 0; i < MIN(contention->rows.count, style->max_rows); i++) {
		(style->separator ? row_write_csv : row_write)(
			contention->group, &contention->rows.items[i], style, output);
		output_char(output, '\n');
	}
}

/* Without a row, it writes the titles. */
static struct error *report_cells_write(const struct contention_row *row, const char *fields,
					struct output *output)
{
	AUTO_FREE char *copy = strdup(fields);

	TRY_ALLOCATE(copy);
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		bool is_acquired = text_equal(name, "acquired");
		enum contention_figure figure = CONTENTION_COUNT;

		TRY(is_acquired ? NULL : contention_figure_parse(name, &figure));
		output_char(output, ' ');
		if (!row)
			output_format(output, "%*s", figures[figure].width,
				      is_acquired ? name : figures[figure].title);
		else
			figure_write(row, figure, output);
	}
	output_text(output, row ? " \n" : " \n\n");
	return NULL;
}

struct error *contention_write_report(const struct contention *contention, const char *fields,
				      size_t max_rows, struct output *output)
{
	enum { NAME_WIDTH = 20 };
	AUTO_OUTPUT struct output titles = { 0 };

	TRY(report_cells_write(NULL, fields, &titles));
	output_format(output, "%*s%s", NAME_WIDTH, "Name", output_string(&titles));
	for (size_t i = 0; i < MIN(contention->rows.count, max_rows); i++) {
		const struct contention_row *row = &contention->rows.items[i];

		if (row->name)
			escape_padded(output, row->name, NAME_WIDTH);
		else
			output_hex(output, row->address, NAME_WIDTH);
		TRY(report_cells_write(row, fields, output));
	}
	return NULL;
}

void contention_write_json(const struct contention *contention, size_t max_rows,
			   struct json_writer *json)
{
	json_open(json, "locks", '[');
	for (size_t i = 0; i < MIN(contention->rows.count, max_rows); i++) {
		const struct contention_row *row = &contention->rows.items[i];

		json_break(json, "\n");
		json_open(json, NULL, '{');
		json_put_optional(json, labels[contention->group].second, row->name);
		json_put_optional(json, "type", row->type);
		if (contention->group == CONTENTION_BY_THREAD)
			json_put_i64(json, "tid", row->tid);
		if (contention->group == CONTENTION_BY_ADDRESS)
			json_put_address(json, "address", row->address);
		json_put_durations(json, &row->waits);
		json_close(json, '}');
	}
	json_close(json, ']');
}
