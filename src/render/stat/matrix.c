#include "render/stat/matrix.h"

#include "base/text.h"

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

static struct error *line_find(struct matrix *matrix, const struct stat_row *row,
			       struct matrix_line **line)
{
	for (size_t i = matrix->lines.count; i-- > 0;) {
		*line = &matrix->lines.items[i];
		if ((*line)->row->place == row->place &&
		    stat_events_share_cgroup((*line)->row->event, row->event))
			return NULL;
	}
	TRY(vector_push(&matrix->lines, (struct matrix_line){ .row = row }));
	*line = vector_last(&matrix->lines);
	return NULL;
}

struct error *matrix_fill(struct matrix *matrix, const struct stat_sheet *sheet)
{
	bool skip_minor = sheet_has_major_figure(sheet);

	vector_each(row, &sheet->shown) {
		for (const struct stat_figure *at = (*row)->figures; at; at = at->next) {
			struct matrix_line *line;

			if (at->minor && skip_minor)
				continue;
			TRY(line_find(matrix, *row, &line));
			TRY(line_add(matrix, line, *row, at));
			matrix->has_cgroups |= (*row)->event->cgroup != NULL;
		}
	}
	return NULL;
}

void matrix_free(struct matrix *matrix)
{
	vector_each(line, &matrix->lines)
		vector_free(&line->cells);
	vector_free(&matrix->lines);
}
