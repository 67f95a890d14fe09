/* What views ask about a recording's events. */
#pragma once

#include "profile/event_kind.h"
#include "profile/profile.h"

struct event_indexes {
	VECTOR(uint32_t) list; /* in the recording's events */
};

#define AUTO_EVENT_INDEXES CLEANUP(cleanup_free)

/*
 * Lists the events that have samples in the profile: all of them if `name` is NULL, and otherwise
 * those of that name, which may leave out a PMU and modifiers. A name that no event has is an
 * error.
 */
MUST_CHECK struct error *events_choose(const struct profile *profile, const char *name,
				       struct event_indexes *chosen);
/* If the list is empty, adds a note that says why. */
void events_note_none(const struct profile *profile, const struct event_indexes *chosen,
		      struct notes *notes);
/* The event's place in the list, or NO_ID. */
uint32_t events_position(const struct event_indexes *chosen, uint32_t event);

/* Whether its periods are nanoseconds. */
static inline bool recorded_counts_time(const struct recorded_event *event)
{
	return recorded_is_clock(event) || recorded_is_off_cpu(event);
}
