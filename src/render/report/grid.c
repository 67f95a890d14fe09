#include "render/report/grid.h"

#include "base/escape.h"
#include "base/text.h"

/* perf keeps room in the column of objects for an address that is in none. */
enum { ADDRESS_DIGITS = 16 };
enum { ENTRIES_A_JOB = 2048 };

const char *field_separate(struct output *scratch, const char *separator)
{
	const char *from = output_string(scratch);

	if (!separator || !strstr(from, separator))
		return from;
	char *to = scratch->data;
	while (*from) {
		const char *after = text_after(from, separator);

		*to++ = (char)(after ? '.' : *from);
		from = after ? after : from + 1;
	}
	scratch->size = (size_t)(to - scratch->data);
	return output_string(scratch);
}

const char *field_protect(struct output *scratch, const char *separator)
{
	if (separator && escape_csv_needs_mark(field_separate(scratch, separator))) {
		size_t length = scratch->size;

		output_char(scratch, CSV_TEXT_MARK);
		memmove(scratch->data + 1, scratch->data, scratch->size > length ? length : 0);
		scratch->data[0] = CSV_TEXT_MARK;
	}
	return output_string(scratch);
}

struct error *separator_check(const char *separator)
{
	if (!separator || (*separator && *separator != CSV_TEXT_MARK && !strchr(separator, '.')))
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "'%s' cannot separate columns", separator),
			  "choose text without a full stop, which stands in for it inside names, "
			  "and without a leading apostrophe, which marks a name as text");
}

static const char *cell_text(const struct grid *grid, uint32_t entry, const struct column *column,
			     struct output *scratch)
{
	struct cell cell = report_cell(grid->report, grid->table, entry, column, 0);

	scratch->size = 0;
	cell_write(&cell, scratch);
	return field_protect(scratch, grid->style.separator);
}

/* Whether the key's text is sure to be the same for both, which saves spelling it again. */
static bool entries_agree(const struct grid *grid, const struct key *key, uint32_t a, uint32_t b)
{
	const struct histogram *histogram = &grid->table->histogram;

	if (key->group_keys == GROUP_KEY_DSO)
		return histogram_frame_key(histogram, a)->location.dso ==
		       histogram_frame_key(histogram, b)->location.dso;
	return key->group_keys == GROUP_KEY_COMM &&
	       text_equal(histogram->entries.items[a].task->name,
			  histogram->entries.items[b].task->name);
}

static int cell_width(const struct grid *grid, uint32_t entry, const struct column *column,
		      struct output *scratch)
{
	const struct frame_key *frame_key = histogram_frame_key(&grid->table->histogram, entry);
	int width = escape_width(cell_text(grid, entry, column, scratch));

	if (column->key->group_keys == GROUP_KEY_DSO && !frame_key->location.dso->object &&
	    !frame_key->location.cut && !grid->style.separator)
		return MAX(width, ADDRESS_DIGITS);
	return width;
}

struct measuring {
	const struct grid *grid;
	const struct column *column;
	int *widths; /* by job */
};

static struct error *entries_measure(void *context, size_t job)
{
	const struct measuring *measuring = context;
	const struct grid *grid = measuring->grid;
	size_t first = job * ENTRIES_A_JOB;
	size_t end = MIN(first + ENTRIES_A_JOB, grid->table->histogram.entries.count);
	AUTO_OUTPUT struct output scratch = { 0 };
	int width = 0;

	for (uint32_t entry = (uint32_t)first; entry < end; entry++) {
		if (entry > 0 && entries_agree(grid, measuring->column->key, entry - 1, entry))
			continue;
		int needed = cell_width(grid, entry, measuring->column, &scratch);
		width = MAX(width, needed);
	}
	measuring->widths[job] = width;
	return output_flush(&scratch);
}

/* The rows under the percent limit count too, so that the limit moves no column. */
static struct error *key_measure(const struct grid *grid, const struct column *column, int *width)
{
	size_t jobs = grid->table->histogram.entries.count / ENTRIES_A_JOB + 1;
	AUTO_FREE int *widths = calloc(jobs, sizeof(*widths));

	TRY_ALLOCATE(widths);
	TRY(pool_for_each(grid->report->session->pool, jobs, entries_measure,
			  &(struct measuring){ grid, column, widths }));
	*width = column->key->width;
	for (size_t job = 0; job < jobs; job++)
		*width = MAX(*width, widths[job]);
	return NULL;
}

static struct error *column_measure(const struct grid *grid, const struct column *column,
				    struct grid_column *measured)
{
	const struct report_plan *plan = &grid->report->plan;
	const struct key *key = column->key;
	bool is_self = plan->children && !list_replaces(plan->options.fields) &&
		       text_equal(key->name, "overhead");

	*measured = (struct grid_column){ column, is_self ? "Self" : key->title };
	int title_width = (int)strlen(measured->title);
	if (key_is_measure(key)) {
		measured->member_width =
			column->fixed_width ? MAX(column->fixed_width, title_width) : key->width;
		measured->width = measured->member_width * (int)grid->table->histogram.column_count;
	} else if (column->fixed_width) {
		measured->width = column->fixed_width;
		return NULL;
	} else {
		TRY(key_measure(grid, column, &measured->width));
	}
	measured->width = MAX(measured->width, title_width);
	return NULL;
}

/* With --children the callers of a pinned function or object are others, and need their names. */
static bool column_is_redundant(const struct grid *grid, const struct column *column)
{
	const struct histogram *histogram = &grid->table->histogram;
	const struct key *key = column->key;
	const struct report_options *options = &grid->report->plan.options;

	if (options->fields || key->kind != KEY_TEXT || !key->group_keys ||
	    key->group_keys & ~grid->style.pinned_group_keys ||
	    key->group_keys & (key->group_keys - 1))
		return false;
	for (uint32_t entry = 1; entry < histogram->entries.count; entry++) {
		if (key->group_keys == GROUP_KEY_FUNCTION ?
			    histogram_frame_key(histogram, 0)->function !=
				    histogram_frame_key(histogram, entry)->function :
			    !entries_agree(grid, key, 0, entry))
			return false;
	}
	return true;
}

struct error *grid_measure(struct grid *grid, const struct report *report,
			   const struct result_table *table, struct grid_style style)
{
	const struct report_plan *plan = &report->plan;
	bool redundant[MAX_COLUMNS] = { 0 }, any_key_left = false;

	*grid = (struct grid){ .report = report, .table = table, .style = style };
	for (uint32_t i = 0; i < plan->column_count; i++) {
		redundant[i] = column_is_redundant(grid, &plan->columns[i]);
		any_key_left |= !redundant[i] && !key_is_measure(plan->columns[i].key);
	}
	for (uint32_t i = 0; i < plan->column_count; i++) {
		if (!redundant[i] || !any_key_left)
			TRY(column_measure(grid, &plan->columns[i],
					   &grid->columns[grid->column_count++]));
	}
	return NULL;
}

static const char *grid_separator(const struct grid *grid)
{
	return grid->style.separator ? grid->style.separator : "  ";
}

void grid_write_titles(const struct grid *grid, struct output *output)
{
	for (uint32_t i = 0; i < grid->column_count; i++) {
		const struct grid_column *column = &grid->columns[i];

		output_format(output, key_is_measure(column->column->key) ? "%s%*.*s" : "%s%-*.*s",
			      i ? grid_separator(grid) : "# ", column->width, column->width,
			      column->title);
	}
	output_char(output, '\n');
	if (grid->style.separator)
		return;
	for (uint32_t i = 0; i < grid->column_count; i++) {
		output_text(output, i ? "  " : "# ");
		output_repeat(output, '.', grid->columns[i].width);
	}
	output_text(output, "\n#\n");
}

/* Gives the width that it took. A separator does away with the alignment. */
static int figure_write(const struct grid *grid, const struct cell *cell, uint64_t whole, int width,
			struct output *scratch, struct output *output)
{
	uint64_t number = cell_number(cell), samples = cell->counts->self.samples;

	width = grid->style.separator ? 0 : width - 1;
	output_char(output, ' ');
	if (cell->key->kind == MEASURE_SHARE)
		return 1 + percent_format_write(output, percent_of(number, whole), width - 1,
						grid->style.colour);
	scratch->size = 0;
	if (cell->key->kind == MEASURE_SUM)
		output_decimal(scratch, number, width);
	else
		output_format(scratch, "%*.1f", width,
			      samples ? (double)number / (double)samples : 0);
	output_bytes(output, scratch->data, scratch->size);
	return 1 + (int)scratch->size;
}

static int measure_write(const struct grid *grid, uint32_t entry, const struct grid_column *column,
			 struct output *scratch, struct output *output)
{
	const struct result_table *table = grid->table;
	int used = 0;

	for (uint32_t member = 0; member < table->histogram.column_count; member++) {
		struct cell cell = report_cell(grid->report, table, entry, column->column, member);

		used += figure_write(grid, &cell, table->totals.items[member].period,
				     column->member_width, scratch, output);
	}
	return used;
}

static int key_write(const struct grid *grid, uint32_t entry, const struct grid_column *column,
		     struct output *scratch, struct output *output)
{
	const char *text = cell_text(grid, entry, column->column, scratch);
	int indent = 0;

	if (column->column->key->flags & KEY_RIGHT)
		indent = column->width - escape_clipped(NULL, text, column->width);
	output_repeat(output, ' ', indent);
	return indent + escape_clipped(output, text, column->width);
}

void grid_write_row(const struct grid *grid, uint32_t entry, struct output *scratch,
		    struct output *output)
{
	for (uint32_t i = 0; i < grid->column_count; i++) {
		const struct grid_column *column = &grid->columns[i];
		const struct key *key = column->column->key;
		bool is_measure = key_is_measure(key);

		if (i > 0 || !grid->style.separator)
			output_text(output, grid_separator(grid));
		int used = (is_measure ? measure_write : key_write)(grid, entry, column, scratch,
								    output);
		if (i + 1 < grid->column_count || !(is_measure || key->flags & KEY_RAGGED))
			output_repeat(output, ' ', column->width - used);
	}
}
