/* Times of day, dates and "ten minutes ago", turned into the seconds that time_spans.h reads. */
#pragma once

#include "analysis/time_spans.h"
#include "base/output.h"

struct wall_clock {
	uint64_t offset; /* CLOCK_REALTIME less the recording's clock */
	struct time_span extent; /* of the recording, on its own clock */
};

/* Whether the text of --time has a time of day or a date. */
bool time_text_has_clock(const char *text);
/*
 * Appends the spans with each [YYYY-MM-DD ]HH:MM[:SS[.FRACTION]][Z|+HH:MM] in seconds. Without a
 * date, a start is the last such time before the recording's end, and a stop the next one after the
 * start. Without a zone, the time is local.
 */
MUST_CHECK struct error *clock_spans_write(const char *text, const struct wall_clock *clock,
					   struct output *seconds);
/* The same for all that came since such a time, or since as long before now as "10m" says. */
MUST_CHECK struct error *clock_since_write(const char *text, const struct wall_clock *clock,
					   struct output *seconds);
/* Appends a time of the recording as a local date and time. */
void clock_time_write(uint64_t time, const struct wall_clock *clock, struct output *output);
void clock_span_write(struct time_span span, const struct wall_clock *clock, struct output *output);
