/*
 * What a live session does about a gap in the sideband. It adds records that take back the mappings
 * in doubt, and later others for what /proc shows, so that a stored file is right for any reader.
 * The session's owner only.
 */
#pragma once

#include "session/process_tracker.h"

/* All zeros is the start. */
struct gaps {
	uint32_t count;
	uint64_t until; /* when the last one ended */
	struct output records;
};

/* Call it for every record. Gives false for the news of a gap, which goes no further. */
bool gaps_see(struct gaps *gaps, struct process_tracker *tracker,
	      const struct source_record *record);
/* Sets `gaps->records` to those that must come before this record, with its time. */
MUST_CHECK struct error *gaps_mend(struct gaps *gaps, struct process_tracker *tracker,
				   struct source *source, const struct source_record *record);
