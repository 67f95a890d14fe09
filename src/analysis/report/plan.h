/* What a report is asked to show, and what follows from that for one recording. */
#pragma once

#include "analysis/histogram.h"
#include "analysis/report/key.h"

enum graph_style { GRAPH_ABSOLUTE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED, GRAPH_NONE };
enum graph_order { GRAPH_ORDER_USUAL, GRAPH_CALLER_FIRST, GRAPH_CALLEE_FIRST };
enum graph_key { GRAPH_BY_FUNCTION, GRAPH_BY_ADDRESS, GRAPH_BY_LINE };
enum graph_value { GRAPH_PERCENT, GRAPH_PERIOD, GRAPH_COUNT };

struct graph_options {
	bool requested; /* so a recording without stacks is an error */
	enum graph_style style;
	enum graph_order order;
	enum graph_key key;
	enum graph_value value;
	double threshold; /* in percent */
	uint64_t print_limit; /* of siblings or chains; 0 for none */
};

/* What the rows of a report count. */
enum report_mode {
	REPORT_USUAL, /* branches if every event records them, and otherwise samples */
	REPORT_SAMPLES,
	REPORT_BRANCHES, /* each entry of a branch stack counts once */
	REPORT_MEMORY, /* a sample counts for its weight */
};

enum report_grouping {
	GROUP_AS_RECORDED,
	GROUP_NONE,
	GROUP_ALWAYS, /* as recorded, or all events together if there are no groups */
	GROUP_WALL, /* one column: the clock's nanoseconds and those spent off the CPU */
};

/* All zeros is perf's default, but for the threshold. The strings must outlast the report. */
struct report_options {
	const char *sort, *fields, *widths; /* as -s, -F and -w take them */
	struct trace_keys *trace_keys; /* NULL if a tracepoint's fields cannot be keys */
	enum report_mode mode;
	enum report_grouping grouping;
	struct graph_options graph;
	bool no_children, no_inlines;
	bool show_samples, show_period, show_cpu_modes, show_empty_events;
	bool hide_empty_siblings; /* even so, show no empty event beside its sibling (events.h) */
	int64_t group_sort_index;
	double percent_limit;
	const char *row_part; /* text that the name of a row's function must contain, or NULL */
	bool relative; /* shares are of what the filters keep */
	/* Regular expressions for functions, or NULL. */
	const char *parent, *ignore_callees;
	bool only_with_parent;
	uint64_t time_quantum; /* 0 for a tenth of a second */
	bool nanoseconds, full_names, full_paths, full_source_paths;
};

enum { MAX_COLUMNS = 48 };

struct column {
	const struct key *key;
	int fixed_width; /* or 0 */
	uint32_t slot; /* of its value in a detail, if the key takes one */
};

struct report_plan {
	const struct recording *recording;
	struct report_options options; /* with every "usual" decided */
	struct column columns[MAX_COLUMNS];
	uint32_t column_count;
	uint32_t order[MAX_COLUMNS]; /* all columns, by the priority that they have in sorting */
	uint32_t slot_count;
	unsigned group_keys;
	bool children, graphs;
	bool needs_stacks;
	bool sums_modes, sums_weights; /* some column shows an `extra` (key.h) of that kind */
};

MUST_CHECK struct error *report_plan_make(struct report_plan *plan,
					  const struct report_options *options,
					  const struct recording *recording);
/* Adds a note for each column whose field the events did not sample. */
void report_plan_add_notes(const struct report_plan *plan, const struct recording *recording,
			   struct notes *notes);

/* A list that begins with '+' adds to the usual one, and any other replaces it. */
static inline bool list_replaces(const char *list)
{
	return list && list[0] != '+';
}
