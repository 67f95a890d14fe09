/* Which metrics stat shows, from -M, --metrics-file, --topdown and -T. */
#pragma once

#include "cli/stat/settings.h"
#include "metric/metric.h"

/* Fills an empty set, and appends the events that it needs. */
MUST_CHECK struct error *stat_metrics_choose(struct metric_set *set,
					     const struct stat_settings *settings,
					     const struct target *target,
					     struct catalogue *catalogue, struct event_list *list);
