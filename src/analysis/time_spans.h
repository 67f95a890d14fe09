/* The parts of a recording that --time selects. */
#pragma once

#include "base/vector.h"

/* Both ends are included. */
struct time_span {
	uint64_t first, last;
};

/* All zeros selects every time. */
struct time_spans {
	VECTOR(struct time_span) list; /* in order of their starts */
	bool are_slices; /* shares of the recording: each lasts until the next could begin */
};

/* Whether the text gives shares of the recording, whose extent must then be known. */
bool time_spans_are_relative(const char *text);
/*
 * Takes "START,STOP" in seconds, either of which may be left out, with spaces between spans; or
 * "10%/2" (the second tenth), "10%" and "30%-40%" of `extent`, with commas between.
 */
MUST_CHECK struct error *time_spans_parse(struct time_spans *spans, const char *text,
					  struct time_span extent);
bool time_spans_have(const struct time_spans *spans, uint64_t time);
/*
 * Finds the first unbroken part of the time from `*start` to `*end` that the spans select, and
 * narrows the two to it. False if no time between them is selected.
 */
bool time_spans_clip(const struct time_spans *spans, uint64_t *start, uint64_t *end);
void time_spans_free(struct time_spans *spans);
