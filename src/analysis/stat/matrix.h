/* A sheet's figures alone, as --metric-only shows them: a line for each place and cgroup. */
#pragma once

#include "analysis/stat/sheet.h"
#include "base/interner.h"

struct matrix_line {
	const struct stat_row *row; /* its first, which gives the place and the cgroup */
	VECTOR(const struct stat_figure *) cells; /* by column */
};

struct matrix {
	/* The caller's. Columns are only added, so that each keeps its place across intervals. */
	struct interner *columns;
	VECTOR(struct matrix_line) lines;
	bool has_cgroups;
};

MUST_CHECK struct error *matrix_fill(struct matrix *matrix, const struct stat_sheet *sheet);
void matrix_free(struct matrix *matrix);

static inline size_t matrix_width(const struct matrix *matrix)
{
	return matrix->columns->entries.count;
}

static inline const char *matrix_heading(const struct matrix *matrix, size_t column)
{
	return interner_get(matrix->columns, (uint32_t)column);
}

/* NULL where the line has no such figure. */
static inline const struct stat_figure *matrix_cell(const struct matrix_line *line, size_t column)
{
	return column < line->cells.count ? line->cells.items[column] : NULL;
}
