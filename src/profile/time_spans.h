/* The parts of a recording that --time selects. */
#pragma once

#include "base/vector.h"

/* Both ends are included. */
struct time_span {
	uint64_t first, last;
};

/* All zeros selects every time. */
struct time_spans {
	VECTOR(struct time_span) list;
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
void time_spans_free(struct time_spans *spans);
