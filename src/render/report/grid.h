/* The titles and rows of one table, in columns as perf lays them out. */
#pragma once

#include "analysis/report/report.h"
#include "render/report/percent_format.h"

struct grid_column {
	const struct column *column;
	const char *title;
	int width;
	int member_width; /* of a measure's figure for one event */
};

struct grid_style {
	const char *separator; /* NULL for two spaces */
	bool colour;
	/*
	 * Keys that a filter has pinned to one value. Each is left out if the rows all agree on it.
	 */
	unsigned pinned_group_keys;
};

/* Any thread may write rows, each with a scratch output of its own. */
struct grid {
	const struct report *report;
	const struct result_table *table;
	struct grid_style style;
	struct grid_column columns[MAX_COLUMNS];
	uint32_t column_count;
};

MUST_CHECK struct error *grid_measure(struct grid *grid, const struct report *report,
				      const struct result_table *table, struct grid_style style);
/* As comment lines. */
void grid_write_titles(const struct grid *grid, struct output *output);
/* Without the end of the line. */
void grid_write_row(const struct grid *grid, uint32_t entry, struct output *scratch,
		    struct output *output);

/* Puts a full stop in place of each separator in the text that `scratch` holds, and gives it. */
const char *field_separate(struct output *scratch, const char *separator);
/* The same for a name, which is also marked as text if it looks like a formula. */
const char *field_protect(struct output *scratch, const char *separator);
/* Refuses a separator that field_protect() could not keep out of a field. Accepts NULL. */
MUST_CHECK struct error *separator_check(const char *separator);
