/* What each of the three formats gives to writer.c, and the wording that they share. */
#pragma once

#include "analysis/stat/matrix.h"
#include "render/stat/style.h"

struct format {
	/* Above the rows; `matrix` is NULL unless only figures are shown. May be NULL. */
	void (*begin)(struct stat_writer *writer, const struct stat_sheet *sheet,
		      const struct matrix *matrix);
	void (*row)(struct stat_writer *writer, const struct stat_sheet *sheet,
		    const struct stat_row *row);
	void (*matrix_line)(struct stat_writer *writer, const struct stat_sheet *sheet,
			    const struct matrix *matrix, const struct matrix_line *line);
	/* May be NULL. */
	void (*end)(struct stat_writer *writer, const struct stat_sheet *sheet);
	void (*remark)(struct stat_writer *writer, const char *message, const char *hint);
};

extern const struct format table_format, csv_format, json_format;

#define UNAVAILABLE_TEXT "<unavailable>"
#define DEFAULT_TEXT "(default)"

/* A figure's value as it is shown: a rate is divided to suit its prefix. */
struct shown_figure {
	double value;
	int decimals;
	const char *sign; /* follows the value in the table: "%" or the like */
	const char *prefix; /* goes before the unit */
	const char *unit;
};

struct shown_figure figure_show(const struct stat_figure *figure, bool with_prefix);
/* The first from `figure` on that is to be shown beside its row, or NULL. */
const struct stat_figure *figure_next_shown(const struct stat_figure *figure);

/* What stands for the value of a row that has none. */
const char *row_state_text(const struct stat_row *row);
/* Why it was not counted, if that is known; otherwise NULL. */
const char *row_reason(const struct stat_row *row);
int row_decimals(const struct stat_row *row);
double row_percent_running(const struct stat_row *row);
/* The end of the interval in seconds, with its whole part padded to `width`. */
void sheet_write_time(const struct stat_sheet *sheet, int width, struct output *output);
/* A remark as a line that begins with '#', which is what perf's readers pass over. */
void comment_write(struct stat_writer *writer, const char *message, const char *hint);

struct grouping_layout {
	const char *key; /* in JSON, and in the heading of CSV */
	const char *heading; /* above an interval's place and, for a set of CPUs, their number */
	int width; /* of the label in the table */
};

const struct grouping_layout *grouping_layout(enum stat_grouping grouping);

static inline bool grouping_shows_cpu_count(enum stat_grouping grouping)
{
	return grouping >= STAT_PER_CORE;
}
