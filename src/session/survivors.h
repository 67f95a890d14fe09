/*
 * The processes that are still alive, taken out of a process tracker: into the tracker of a new
 * generation, or into records for a new file. /proc cannot serve for either, since it is ahead of
 * the records. The session's owner only.
 */
#pragma once

#include "session/process_tracker.h"

/* `tracker` is open and empty. It refers to nothing of `old` afterwards. */
MUST_CHECK struct error *survivors_carry(struct process_tracker *tracker,
					 const struct process_tracker *old);
/*
 * Appends the living processes' records, with the sample id of `into`'s first event, and adds their
 * command lines.
 */
MUST_CHECK struct error *survivors_replay(const struct process_tracker *tracker,
					  struct recording *into, struct output *records);
