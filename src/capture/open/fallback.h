/* What to ask for instead when the kernel refuses an event. */
#pragma once

#include "capture/open/plan.h"

/*
 * Changes the event by the first fallback that answers the errno; false if none is left. What the
 * user should know goes to `notes`, to be shown only if the event opens in the end.
 */
bool fallback_apply(struct plan *plan, struct planned_event *planned, int number,
		    struct notes *notes);
