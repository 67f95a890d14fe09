/* How far a recording can be trusted: what was lost, cut or left without a name. */
#pragma once

#include "session/reasons.h"
#include "session/state.h"

MUST_CHECK struct error *quality_count_sample(struct session *session, const struct item *item);

/*
 * Adds a note, with its fix, for each problem so far, and the notes that the recorder
 * stored; none when all is well. Names every sampled location that has no name yet.
 */
MUST_CHECK struct error *quality_describe(struct session *session, struct notes *notes);
/* Only the stages' notes, which a reader of the file could not compute again. */
void quality_describe_stages(struct session *session, struct notes *notes);
/* Only the note on stacks that are cut, if there are enough of them. */
void quality_describe_cuts(const struct recording *recording, const struct quality *quality,
			   struct notes *notes);
