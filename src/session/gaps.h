/*
 * What a live session does about a gap: a stretch in which sideband records were lost. It adds
 * records that invalidate the mappings in doubt, and later others for what /proc shows, so that a
 * stored file is right for any reader. The session's owner only.
 */
#pragma once

#include "session/process_tracker.h"

/* All zeros is the start. */
struct gaps {
	uint32_t count;
	uint64_t until; /* when the last gap ended */
	struct output records;
};

/* Call it for every record. Returns false for a SOURCE_RECORD_GAP, which is consumed here. */
bool gaps_see(struct gaps *gaps, struct process_tracker *tracker,
	      const struct source_record *record);
/* Sets `gaps->records` to the records that must come before this one, with its time. */
MUST_CHECK struct error *gaps_mend(struct gaps *gaps, struct process_tracker *tracker,
				   struct source *source, const struct source_record *record);
