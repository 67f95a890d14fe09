/* Which events stat counts, and how their rows are to be shown. */
#pragma once

#include "analysis/stat/tally.h"
#include "capture/count/counters.h"
#include "cli/stat/settings.h"
#include "metric/metric.h"

/* All zeros is empty. */
struct stat_events {
	struct event_list list;
	uint32_t placeholder; /* an event of the list that is only there to find places, or NO_ID */
	struct metric_set metrics;
	struct stat_metric_options metric_options;
	VECTOR(struct stat_event) shown; /* one for each event of a plan, which it outlives */
	struct stat_grouping_option by;
	struct stat_cpus cpus; /* empty unless the grouping, or an event of a package, needs them */
};

/* Fills `list`: the events that were named, or else the default ones; then -d's and metrics'. */
MUST_CHECK struct error *stat_events_choose(struct stat_events *events,
					    const struct stat_settings *settings,
					    const struct target *target, struct notes *notes);
/* From a plan that has been opened: fills the rest, and gives the scheme its events and CPUs. */
MUST_CHECK struct error *stat_events_describe(struct stat_events *events, const struct plan *plan,
					      const struct stat_view_options *view,
					      struct stat_scheme *scheme);
/* For a CPU that comes online after that. */
MUST_CHECK struct error *stat_events_add_cpu(struct stat_events *events, int cpu);
/* Adds a note for each retire latency that is shown but can have no value. */
void stat_events_explain(const struct stat_events *events, struct notes *notes);
bool stat_events_have(const struct stat_events *events, enum stat_origin origin);
void stat_events_free(struct stat_events *events);

/* The result points into the reading. */
struct stat_reading stat_reading_from(const struct reading *reading);
