/* From a tally's sums over runs to the rows of a sheet. */
#pragma once

#include "analysis/stat/latency.h"
#include "analysis/stat/place.h"

/* How to aggregate. What it points to must outlive the tally, and may grow meanwhile. */
struct stat_scheme {
	enum stat_grouping grouping;
	const struct stat_event *events;
	size_t event_count;
	const struct stat_cpus *cpus;
	bool unscaled; /* leave multiplexed counts as they were read */
	bool core_on_each_thread; /* show a per-core event's sum on each CPU of the core */
	enum latency_mode latency_mode;
};

struct tally_clocks {
	struct moments elapsed, counted, user, system;
	struct moments command_user, command_system;
};

struct tally_place {
	struct place_key key;
	const char *thread_name;
	uint32_t cpu_count;
	bool retired; /* its thread exited before the interval in hand */
};

/* One event at one place. `value` leaves out the runs in which it was not counted. */
struct tally_series {
	struct moments value, enabled, running;
	uint32_t counters;
	bool partial; /* in any of the runs */
};

/* `series` has an item for each place and event. */
MUST_CHECK struct error *series_to_sheet(const struct stat_scheme *scheme,
					 const struct tally_place *places, size_t place_count,
					 const struct tally_series *series,
					 const struct tally_clocks *clocks,
					 struct stat_sheet *sheet);
