/* One generation of the profiler, with the filter and the report of its samples, which decay. */
#pragma once

#include "analysis/report/report.h"
#include "cli/top/settings.h"

struct generation {
	const struct top_settings *settings;
	struct profiler *profiler;
	struct session *session;
	bool is_retired; /* then the session is its own */
	struct filter *filter;
	struct report *report;
	struct profile shown; /* what the report's tables were built from */
	uint64_t refreshes;
};

/*
 * Starts the profiler, or with `old` its next generation. The old one's tables can still be read.
 */
MUST_CHECK struct error *generation_open(const struct top_settings *settings,
					 struct profiler *profiler, struct generation *old,
					 struct generation **generation);
/* Takes in all that the profiler has collected. The samples are counted, and kept if `keeps`. */
MUST_CHECK struct error *generation_read(struct generation *generation, bool keeps,
					 uint64_t *samples);
/* Builds the tables, and then forgets an eighth of the samples, or all if it `zeroes`. */
MUST_CHECK struct error *generation_refresh(struct generation *generation, bool zeroes,
					    uint64_t max_rows);

bool generation_is_over_budget(struct generation *generation);
void generation_close(struct generation *generation);
DEFINE_CLEANUP(struct generation, generation_close)
