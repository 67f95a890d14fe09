/*
 * A report takes samples, and then sums and sorts them into a table for each event or group. How
 * the tables are shown is left to text.h, json.h and the screens.
 */
#pragma once

#include "analysis/report/pattern.h"
#include "analysis/report/plan.h"

struct trace_printer;

/*
 * The functions of render/trace.h: the caller lends them, so that analysis needs no libtraceevent.
 */
struct trace_writer {
	struct error *(*write)(struct trace_printer **printer, struct session *session,
			       const struct item *item, struct output *output);
	struct error *(*write_field)(struct trace_printer **printer, struct session *session,
				     const struct item *item, const char *name,
				     struct output *output, bool *found);
	void (*close)(struct trace_printer *printer);
};

struct result_table {
	VECTOR(const struct recorded_event *) events; /* the leader first */
	VECTOR(uint32_t) column_of_event;
	VECTOR(struct weight) totals; /* by column: what shares are of */
	struct histogram histogram;
	VECTOR(uint64_t) extras; /* EXTRA_COUNT for each of the histogram's counts, or none */
	VECTOR(uint32_t) rows; /* the entries that pass the percent limit, in order */
	bool graphs;
};

struct report {
	struct session *session;
	struct report_plan plan;
	struct profile profile;
	VECTOR(struct weight) totals; /* by event: samples are records, even if rows are branches */
	struct interner details; /* the values that the keys took, and then the sample's weights */
	struct interner texts;
	struct output scratch;
	struct frame_pattern parent, ignored;
	const struct trace_writer *trace_writer;
	struct trace_printer *traces;

	struct frame_keys frame_keys;
	VECTOR(uint32_t) detail_groups;
	VECTOR(struct result_table) tables;
};

MUST_CHECK struct error *report_open(const struct report_plan *plan, struct session *session,
				     const struct trace_writer *trace_writer,
				     struct report **report);
/* Takes the session's current sample. One that is `hidden` only adds to the whole. */
MUST_CHECK struct error *report_add(struct report *report, const struct item *item, bool hidden);
/* Makes the tables, in place of any that it made before. */
MUST_CHECK struct error *report_build(struct report *report);
/* The length of a slice of the key 'time'. */
uint64_t report_quantum(const struct report *report);
void report_close(struct report *report);
DEFINE_CLEANUP(struct report, report_close)

/* `member` is the column of the table's histogram: which event of a group. */
struct cell report_cell(const struct report *report, const struct result_table *table,
			uint32_t entry, const struct column *column, uint32_t member);

/* NULL if the plan sums none. */
static inline uint64_t *result_table_extras(const struct result_table *table, uint32_t entry,
					    uint32_t member)
{
	size_t counts = (size_t)entry * table->histogram.column_count + member;

	return table->extras.items ? &table->extras.items[counts * EXTRA_COUNT] : NULL;
}

static inline const struct report_options *cell_options(const struct cell *cell)
{
	return &cell->report->plan.options;
}

static inline bool cell_is_whole(const struct cell *cell)
{
	return cell->bare || cell_options(cell)->full_names;
}
