/* How stat's sheets are to be written, and what lasts from one sheet to the next. */
#pragma once

#include "analysis/stat/sheet.h"
#include "base/interner.h"
#include "base/output.h"
#include "render/stat/number_format.h"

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
