/* The second half of the tally, private to it: from sums over runs to the rows of a sheet. */
#pragma once

#include "render/stat/place.h"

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

/* `series` has an item for each of the tally's places and events. */
MUST_CHECK struct error *series_to_sheet(const struct stat_tally *tally,
					 const struct tally_series *series,
					 const struct tally_clocks *clocks,
					 struct stat_sheet *sheet);
