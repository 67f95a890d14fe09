/* Which events stat counts, and how their rows are to be shown. */
#pragma once

#include "capture/counters.h"
#include "cli/stat/settings.h"
#include "render/stat/tally.h"

/* All zeros is empty. */
struct stat_events {
	struct event_list list;
	VECTOR(struct stat_event) shown; /* one for each event of a plan, which it outlives */
};

/* Fills `list` with the events that were named, or else the default ones, and those of -d. */
MUST_CHECK struct error *stat_events_choose(struct stat_events *events,
					    const struct stat_settings *settings,
					    const struct target *target, struct notes *notes);
/* Fills `shown` from a plan that has been opened. */
MUST_CHECK struct error *stat_events_describe(struct stat_events *events, const struct plan *plan,
					      const struct stat_view_options *view);
bool stat_events_have(const struct stat_events *events, enum stat_origin origin);
void stat_events_free(struct stat_events *events);

/* The result points into the reading. */
struct stat_reading stat_reading_from(const struct reading *reading);
