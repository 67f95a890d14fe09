/* The metrics and groups that `tacho list` shows. */
#pragma once

#include "cli/list_output.h"
#include "metric/library.h"

/* All zeros is empty. What it lists is sorted by name. */
struct metric_listing {
	struct metric_library library;
	VECTOR(const struct metric_definition *) metrics;
	struct folder_names groups;
};

/* With a flag unset, only those that fit the query's patterns are listed. */
MUST_CHECK struct error *metric_listing_make(struct metric_listing *listing,
					     const struct listing_query *query, bool all_metrics,
					     bool all_groups);
void metric_listing_write(const struct metric_listing *listing, struct list_writer *writer);
void metric_listing_free(struct metric_listing *listing);
