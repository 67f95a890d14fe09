/* The metrics that were asked for, as data. metric.h has the functions. */
#pragma once

#include "metric/evaluate.h"
#include "metric/library.h"
#include "metric/source.h"

/* What an operand is counted for. It is unused if a constant condition skips it. */
enum operand_purpose { OPERAND_UNUSED, OPERAND_FOR_THRESHOLD, OPERAND_FOR_VALUE };

struct operand {
	const char *name;
	enum operand_purpose use;
	const char *missing; /* why it has no events, or NULL */
	bool scaled; /* its value is in the event's unit, not a raw count */
	bool counts_counters; /* for aggr_nr(): its value is how many counters are in the sum */
	bool before_hyphen;
	struct metric_source *source; /* NULL if it is unused or missing */
	/* Once scheduled: the events of the list whose sum it is. */
	const uint32_t *events;
	size_t event_count;
};

struct metric {
	const struct metric_definition *definition; /* the library's, and gone with it */
	const char *name; /* on a hybrid CPU, with the kind of core: "IPC [cpu_atom]" */
	const char *unit;
	double scale;
	enum metric_constraint constraint;
	struct expression expression;
	uint32_t value, threshold; /* nodes; the second may be NO_ID */
	const char *threshold_missing; /* why the threshold can never be evaluated, or NULL */
	VECTOR(struct operand) operands;
};

struct metric_options {
	bool target_is_cpus; /* #target_cpu */
	bool whole_cores; /* #core_wide */
	bool splits_cores; /* a core's counts are shown apart, by CPU or by cgroup */
	bool sum_core_kinds; /* one metric for a hybrid CPU, not one for each kind of core */
	bool no_group, no_merge, no_threshold;
};

/* Start as { .options }. */
struct metric_set {
	struct metric_options options;
	VECTOR(struct metric) metrics;
	struct metric_sources sources;
	/* Once scheduled: the list's first event that is for metrics, and then its length. */
	uint32_t first_event, event_end;
	/* Where to show a metric that needs no event: a duration_time, or NO_ID if none does. */
	uint32_t spare_event;
	struct arena arena;
};
