/* The events that --off-cpu adds to a list. Each is stored as one event of wire/wait.h. */
#pragma once

#include "event/parse.h"

/*
 * Wake-ups and futex calls are traced if this user may trace them. Without that, a dummy stands
 * for the time waiting for a CPU, and nothing for the holders of locks.
 */
MUST_CHECK struct error *wait_events_add(struct event_list *events, struct catalogue *catalogue,
					 bool overwrites, bool with_holders);
