/* Decodes what a file says about its events and its machine into a recording. */
#pragma once

#include "perfdata/format.h"
#include "wire/recording.h"

/* Whether a section's bytes are of any use here; some are large. */
bool feature_is_wanted(uint32_t number);
/*
 * Keeps the feature, whose bytes are in the recording's arena, and decodes it. A number that the
 * recording has already is ignored. A malformed section gives ERROR_DAMAGED.
 */
MUST_CHECK struct error *feature_add(struct recording *recording, struct recorded_feature feature);
/* Names and groups can come before the events that they are about, so they are applied apart. */
MUST_CHECK struct error *features_describe_events(struct recording *recording);

struct cursor feature_cursor(const struct recorded_feature *feature);
/* A length and then a padded string, in place; "" if it is malformed. */
const char *feature_text(struct cursor *cursor);

/* Reads an attr of any size from a cursor over no more than the attr and what follows it. */
struct event_attr attr_decode(struct cursor *cursor);
/* Adds an event with no name yet, or ids that fill the cursor, within the format's limits. */
MUST_CHECK struct error *event_add(struct recording *recording, const struct event_attr *attr,
				   struct recorded_event **event);
MUST_CHECK struct error *event_add_ids(struct recording *recording, struct recorded_event *event,
				       struct cursor ids);
/* The cursor is over the body of one entry. */
MUST_CHECK struct error *build_id_decode(struct cursor *body, uint16_t misc,
					 struct recording *recording);
