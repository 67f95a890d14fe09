/* What views ask about a recording's events. */
#pragma once

#include "analysis/profile.h"
#include "session/event_kind.h"

struct event_indexes {
	VECTOR(uint32_t) list; /* in the recording's events */
};

#define AUTO_EVENT_INDEXES CLEANUP(cleanup_free)

/* Whether `-e name` chooses the event. NULL chooses all. */
bool event_is_chosen(const struct recording *recording, const struct recorded_event *event,
		     const char *name);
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

/*
 * Whether two events came from one name, as cpu_atom/cycles/ and cpu_core/cycles/ do from "cycles"
 * on a machine with several kinds of core.
 */
bool events_are_siblings(const struct recorded_event *a, const struct recorded_event *b);

/* What a view shows as one event: a recorded event together with its siblings in the list. */
struct event_sum {
	char *name; /* the event's own if it is alone, and otherwise the one that they came from */
	const struct recorded_event *first;
	uint32_t member_count;
	struct weight total;
};

struct event_sums {
	VECTOR(struct event_sum) list; /* in the order of their first members */
	VECTOR(uint32_t) position_of_event;
};

/* `sums` starts as zeros, and is to be freed in any case. */
MUST_CHECK struct error *events_sum(const struct profile *profile,
				    const struct event_indexes *chosen, struct event_sums *sums);
/* The place in the list of the sum that holds the recorded event, or NO_ID. */
uint32_t event_sums_position(const struct event_sums *sums, uint32_t event);
void event_sums_free(struct event_sums *sums);

/* Whether its periods are nanoseconds. */
static inline bool recorded_counts_time(const struct recorded_event *event)
{
	return recorded_is_clock(event) || recorded_has_wait_facts(event);
}
