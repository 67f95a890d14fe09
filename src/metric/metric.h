/*
 * The metrics that were asked for, each linked into one expression over events:
 *
 *     library.h -> metric_set_add() -> metric_set_schedule() -> counts -> metric_evaluate()
 *
 * The library is needed only until the set has been scheduled. One thread.
 */
#pragma once

#include "metric/evaluate.h"
#include "metric/library.h"
#include "metric/source.h"

/* What an operand is counted for. One that only a settled condition passes over is unused. */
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
	const char *threshold_missing; /* why a value will never be judged by it, or NULL */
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

#define AUTO_METRIC_SET CLEANUP(metric_set_free)

/*
 * Adding one twice changes nothing. An event that this machine lacks is no error: it leaves the
 * metric without a value.
 */
MUST_CHECK struct error *metric_set_add(struct metric_set *set,
					const struct metric_library *library,
					const struct metric_definition *definition);
/* Adds the metrics of that name or in that group, and says whether there were any. */
MUST_CHECK struct error *metric_set_add_named(struct metric_set *set,
					      const struct metric_library *library,
					      const char *name, bool *found);
/* Appends the events that the metrics need. It opens some on trial, to see which fit together. */
MUST_CHECK struct error *metric_set_schedule(struct metric_set *set, struct catalogue *catalogue,
					     struct event_list *list);
void metric_set_free(struct metric_set *set);

struct metric_result {
	struct value value; /* in the metric's unit */
	struct value exceeded; /* the threshold; missing if there is none */
};

/* `operands` has a value for each of the metric's. */
MUST_CHECK struct error *metric_evaluate(const struct metric *metric, const struct value *operands,
					 struct metric_result *result);
