/* What the names in metrics stand for. Two spellings of one event give the same source. */
#pragma once

#include "base/interner.h"
#include "event/catalogue.h"

struct metric_source {
	const char *text; /* for event_list_parse() */
	const char *missing; /* why there are no events, or NULL */
	const struct event *events; /* one for each PMU that has it */
	size_t count;
	bool with_slots; /* Intel's `slots`, or an event that is read out of it */
};

/* All zeros is empty. Sources never move, and last until it is freed. */
struct metric_sources {
	struct interner names;
	VECTOR(struct metric_source *) by_name;
	struct event_list resolved;
};

/* `pmu` is the kind of core that a bare name is for, or NULL for all. */
MUST_CHECK struct error *metric_sources_find(struct metric_sources *sources,
					     struct catalogue *catalogue, const char *name,
					     const char *pmu, struct metric_source **source);
void metric_sources_free(struct metric_sources *sources);
