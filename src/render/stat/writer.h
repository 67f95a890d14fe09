/* Writes sheets in perf stat's layouts: the table, CSV (-x) and JSON lines (-j). One thread. */
#pragma once

#include "base/interner.h"
#include "base/output.h"
#include "render/stat/number_format.h"
#include "render/stat/sheet.h"

enum stat_format { STAT_TABLE, STAT_CSV, STAT_JSON };

/* The strings stay the caller's. */
struct stat_style {
	enum stat_format format;
	const char *separator; /* of CSV fields */
	bool figures_only; /* --metric-only: a line for each place, a column for each figure */
	bool with_spread; /* -r */
	bool with_run_table; /* --table */
	bool with_cgroups; /* some event has one, so every row has the field */
	bool with_usage; /* user and system time below the table */
	bool was_disabled; /* for a part of the run, which those two times still cover */
	bool mark_summary; /* in CSV, "summary" stands where intervals have their time */
	bool clear_screen; /* before each interval */
	bool colour;
	bool on_terminal; /* where even CSV must not carry control characters */
	struct number_format number_format; /* for the table alone */
	const char *subject; /* completes "Performance counter stats for " */
};

/* Set `style` and `output`; the rest starts as zeros. */
struct stat_writer {
	struct stat_style style;
	struct output *output;
	uint64_t intervals; /* how many have been written */
	struct interner columns; /* the names of the figures seen so far, under `figures_only` */
	size_t columns_headed;
};

/* Write failures stay in the output, for the caller's next flush. */
MUST_CHECK struct error *stat_write(struct stat_writer *writer, const struct stat_sheet *sheet);
/* A remark among the rows, in a form that leaves the format valid. `hint` may be NULL. */
void stat_write_remark(struct stat_writer *writer, const char *message, const char *hint);
void stat_writer_free(struct stat_writer *writer);
