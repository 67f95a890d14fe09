/* Reports which events have no count: once for each cause, however many events share it. */
#pragma once

#include "capture/open/plan.h"

/* `causes` has one for each event of the plan, or NULL where all is well. */
void open_errors_add_notes(const struct plan *plan, struct error *const *causes,
			   struct notes *notes);

/* After an opening: notes for the events that failed, or an error if too few are open. */
MUST_CHECK struct error *open_errors_report(struct plan *plan, bool all_needed);
/* Adds a note for each open event whose modifiers hide all that it could count. */
void open_errors_note_user_only(const struct plan *plan);
