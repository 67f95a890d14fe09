/* A built report as the text of `perf report --stdio`. */
#pragma once

#include "analysis/filter.h"
#include "analysis/report/report.h"

struct text_style {
	const char *separator; /* between columns; NULL for two spaces */
	bool colour;
	bool hierarchy;
	bool quiet; /* no comment lines */
	const struct filter_options
		*filters; /* one that names a single thing replaces its column */
};

MUST_CHECK struct error *report_write_text(const struct report *report, const struct notes *notes,
					   const struct text_style *style, struct output *output);

/* As comment lines, with an empty one after them if there are any. */
void notes_write_comments(const struct notes *notes, struct output *output);

/* For report_open(). */
extern const struct trace_writer report_trace_writer;
