/*
 * A sheet is what stat shows for one interval or for a whole run: a row for each event at each
 * place, and the figures derived from the rows. It is plain data between three steps:
 *
 *     readings -> tally.h -> sheet -> ratios.h and metrics add figures -> writer.h, plot.h
 */
#pragma once

#include "base/arena.h"
#include "base/moments.h"
#include "base/vector.h"
#include "wire/attr.h"
#include "wire/count.h"

/* What counts are summed over. From STAT_PER_CORE on, a place is a set of CPUs. */
enum stat_grouping {
	STAT_IN_ALL,
	STAT_PER_THREAD,
	STAT_PER_CPU,
	STAT_PER_CORE,
	STAT_PER_CACHE,
	STAT_PER_CLUSTER,
	STAT_PER_DIE,
	STAT_PER_SOCKET,
	STAT_PER_NODE,
};

enum stat_state { STAT_ABSENT, STAT_COUNTED, STAT_NOT_COUNTED, STAT_NOT_SUPPORTED };

/* Where an event's values come from: stat supplies those of the tool events itself. */
enum stat_origin {
	STAT_FROM_COUNTERS,
	STAT_FROM_DURATION,
	STAT_FROM_USER_TIME,
	STAT_FROM_SYSTEM_TIME,
	STAT_FROM_CONSTANT,
};

/* The strings belong to whoever made the list of events, and outlive every sheet. */
struct stat_event {
	const char *name;
	const char *unit; /* never NULL */
	const char *cgroup; /* or NULL */
	double scale; /* from a raw count to `unit` */
	struct event_attr attr;
	enum stat_origin origin;
	uint64_t constant;
	/* The event whose row it adds to: itself, or the same event on an earlier PMU. */
	uint32_t shown_as;
	/* How many kinds of core share a task's time in that row, if more than one. */
	uint32_t core_kinds;
	bool per_package, per_core, snapshot;
	bool hidden; /* only figures use it */
	bool for_metrics; /* it gets no automatic ratio */
	bool is_latency; /* it has no counter, and its value is a retire latency */
	double default_latency; /* where there are no samples; NAN if there is none */
	/* Why it has no counter at all: STAT_NOT_SUPPORTED, STAT_NOT_COUNTED, or else 0. */
	enum stat_state refusal;
	const char *reason; /* for its rows that are not counted; or NULL */
};

struct stat_place {
	const char *label; /* "CPU3", "S0-D0-C1", "name-tid"; "" for STAT_IN_ALL */
	const char *thread_name;
	int number; /* of the CPU or thread; -1 if the place is neither */
};

enum stat_verdict { STAT_UNJUDGED, STAT_GOOD, STAT_LESS_GOOD, STAT_NEARLY_BAD, STAT_BAD };

/* How the table shows a figure. The first five are perf's forms for the automatic ratios. */
enum stat_notation {
	STAT_THOUSANDTHS,
	STAT_HUNDREDTHS,
	STAT_PERCENT,
	STAT_FINE_PERCENT,
	STAT_RATE, /* K, M or G goes before the unit */
	STAT_TENTHS,
	STAT_FOUR_DIGITS, /* at least that many significant ones */
};

struct stat_figure {
	const char *name; /* heads its column under --metric-only, and its plot */
	const char *unit; /* follows the value */
	double value;
	enum stat_notation notation;
	enum stat_verdict verdict;
	const char *unavailable; /* why there is no value, or NULL */
	bool is_default; /* it rests on a table's default, not on a measurement */
	bool unasked; /* left out when it is unavailable */
	bool minor; /* left out by --metric-only, unless there is nothing else */
	/* A metric's unit and name together, which perf shows in place of either; or NULL. */
	const char *label;
	uint32_t rank; /* under --metric-only, a lower one's column comes first */
	struct stat_figure *next;
};

struct stat_row {
	const struct stat_event *event;
	const struct stat_place *place;
	enum stat_state state;
	double value; /* in the event's unit; with several runs, their mean */
	double spread; /* the standard error of that mean, as a percentage of it */
	uint64_t enabled, running;
	uint32_t cpu_count;
	uint32_t counter_count; /* in the sum, over CPUs or threads and over PMUs */
	bool is_default; /* as for a figure */
	bool partial; /* it is not counted, since `value` lacks the work of some task */
	struct stat_figure *figures;
};

/* In nanoseconds. */
struct stat_times {
	uint64_t elapsed;
	uint64_t counted; /* the part of it for which counting was enabled */
	uint64_t user, system; /* while counting, if an event asks for them */
	bool has_usage; /* the last two are known */
	uint64_t command_user, command_system; /* of a command that has ended, from its start */
};

/* All zeros is an empty sheet. */
struct stat_sheet {
	enum stat_grouping grouping;
	const struct stat_event *events;
	size_t event_count;
	struct stat_place *places;
	size_t place_count;
	struct stat_row *rows; /* stat_sheet_row() finds one */
	VECTOR(const struct stat_row *) shown; /* stat_sheet_arrange() fills it */

	bool is_interval;
	uint64_t time; /* when the interval ended, since the start */
	struct stat_times times; /* with several runs, their means */
	struct moments elapsed; /* over the runs */
	const uint64_t *run_times; /* `elapsed.count` of them */

	struct arena arena;
};

#define AUTO_STAT_SHEET CLEANUP(stat_sheet_free)

static inline struct stat_row *stat_sheet_row(const struct stat_sheet *sheet, size_t place,
					      size_t event)
{
	return &sheet->rows[place * sheet->event_count + event];
}

/* Copies the figure to the end of the row's list. Its strings must last as long as the sheet. */
MUST_CHECK struct error *stat_row_add_figure(struct stat_sheet *sheet, struct stat_row *row,
					     const struct stat_figure *figure);
/* The last step before writing: chooses the rows to show, in perf's order. */
MUST_CHECK struct error *stat_sheet_arrange(struct stat_sheet *sheet, bool hide_zeros);
void stat_sheet_free(struct stat_sheet *sheet);

/* Whether both count in the same cgroup, or in none. */
bool stat_events_share_cgroup(const struct stat_event *a, const struct stat_event *b);
/* task-clock or cpu-clock. */
bool stat_event_is_cpu_time(const struct stat_event *event);
