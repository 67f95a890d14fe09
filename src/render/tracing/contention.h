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
/*
 * The table of `lock report`, by address or by thread. `fields` are as for
 * contention_figure_parse(), with commas between, and may also be "acquired", which is the count
 * again: only waits are traced.
 */
MUST_CHECK struct error *contention_write_report(const struct contention *contention,
						 const char *fields, size_t max_rows,
						 struct output *output);
/* The member "locks". */
void contention_write_json(const struct contention *contention, size_t max_rows,
			   struct json_writer *json);
