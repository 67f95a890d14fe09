/* Telling the user which events have no count: once for each cause, however many share it. */
#pragma once

#include "capture/plan.h"

/* `causes` has one for each event of the plan, or NULL where all is well. */
void causes_tell(const struct plan *plan, struct error *const *causes, struct notes *notes);

/* After an opening: notes for the events that failed, or an error if too few are open. */
MUST_CHECK struct error *causes_report(struct plan *plan, bool all_needed);
/* Adds a note for each open event whose modifiers hide all that it could count. */
void causes_tell_blind(const struct plan *plan);
