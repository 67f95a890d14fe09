/* The last value of each counter in samples that carry their group's. All zeros is empty. */
#pragma once

#include "base/interner.h"
#include "wire/recording.h"
#include "wire/sample.h"

struct group_history {
	struct interner counters;
	VECTOR(uint64_t) last;
};

struct group_member {
	const struct recorded_event *event; /* NULL if its id is not known */
	uint64_t period; /* what it has counted since the last sample; 0 without an event */
};

/* Whether the sample stands for one of each member that has counted something. */
static inline bool sample_has_members(const struct sample *sample)
{
	return sample->read.count > 0 && (sample->read.format & PERF_FORMAT_ID);
}

/* Takes in the value at `index` among the sample's. */
MUST_CHECK struct error *group_history_advance(struct group_history *history,
					       const struct recording *recording,
					       const struct sample *sample, uint64_t index,
					       struct group_member *member);
void group_history_free(struct group_history *history);
