/* The table of `lock contention`. */
#pragma once

#include "analysis/contention.h"
#include "base/json_writer.h"

struct contention_style {
	enum contention_figure columns[CONTENTION_FIGURES];
	size_t column_count;
	size_t max_rows;
	const char *separator; /* for CSV, or NULL */
	bool no_header;
};

/* By the name that perf has for it, such as "wait_total". */
MUST_CHECK struct error *contention_figure_parse(const char *name, enum contention_figure *figure);
void contention_write(const struct contention *contention, const struct contention_style *style,
		      struct output *output);
/* The member "locks". */
void contention_write_json(const struct contention *contention, size_t max_rows,
			   struct json_writer *json);
