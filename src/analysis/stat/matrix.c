#include "analysis/stat/matrix.h"

#include "base/text.h"

/* A figure on its way to its column. */
struct entry {
	const struct stat_row *row;
	const struct stat_figure *figure;
	size_t line, arrival;
};

static bool sheet_has_major_figure(const struct stat_sheet *sheet)
{
	vector_each(row, &sheet->shown) {
		for (const struct stat_figure *at = (*row)->figures; at; at = at->next) {
			if (!at->minor)
				return true;
		}
	}
	return false;
}

/* A name that the line already has is told apart by its event, and then by a number. */
static struct error *line_add(struct matrix *matrix, struct matrix_line *line,
			      const struct stat_row *row, const struct stat_figure *figure)
{
	uint32_t column;

	TRY(interner_add_text(matrix->columns, figure->label ?: figure->name, &column));
	for (int repeat = 1; matrix_cell(line, column); repeat++) {
		AUTO_FREE char *name = text_format("%s (%s%s%.0d)", figure->name, row->event->name,
						   repeat > 1 ? " " : "", repeat > 1 ? repeat : 0);

		TRY_ALLOCATE(name);
		TRY(interner_add_text(matrix->columns, name, &column));
	}
	TRY(vector_extend(&line->cells, column + 1));
	line->cells.items[column] = figure;
	return NULL;
}

static struct error *line_find(struct matrix *matrix, const struct stat_row *row, size_t *line)
{
	for (*line = matrix->lines.count; (*line)-- > 0;) {
		const struct stat_row *first = matrix->lines.items[*line].row;

		if (first->place == row->place &&
		    stat_events_share_cgroup(first->event, row->event))
			return NULL;
	}
	*line = matrix->lines.count;
	return vector_push(&matrix->lines, (struct matrix_line){ .row = row });
}

static int entry_compare(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->figure->rank, b->figure->rank) ?: COMPARE(a->arrival, b->arrival);
}

struct error *matrix_fill(struct matrix *matrix, const struct stat_sheet *sheet)
{
	AUTO_VECTOR VECTOR(struct entry) entries = { 0 };
	bool skip_minor = sheet_has_major_figure(sheet);

	vector_each(row, &sheet->shown) {
		for (const struct stat_figure *at = (*row)->figures; at; at = at->next) {
			struct entry entry = { *row, at, .arrival = entries.count };

			if (at->minor && skip_minor)
				continue;
			TRY(line_find(matrix, *row, &entry.line));
			TRY(vector_push(&entries, entry));
			matrix->has_cgroups |= (*row)->event->cgroup != NULL;
		}
	}
	vector_sort(&entries, entry_compare);
	vector_each(entry, &entries)
		TRY(line_add(matrix, &matrix->lines.items[entry->line], entry->row, entry->figure));
	return NULL;
}

void matrix_free(struct matrix *matrix)
{
	vector_each(line, &matrix->lines)
		vector_free(&line->cells);
	vector_free(&matrix->lines);
}
