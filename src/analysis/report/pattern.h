/* A regular expression that is tried on the frames of stacks, once for each location. */
#pragma once

#include <regex.h>

#include "session/symbolize.h"

/* All zeros matches nothing. */
struct frame_pattern {
	bool compiled;
	regex_t expression;
	VECTOR(uint8_t) verdicts; /* by location */
};

/* The text is an extended regular expression for functions' names. NULL leaves it as it is. */
MUST_CHECK struct error *frame_pattern_compile(struct frame_pattern *pattern, const char *text);
/* The index of the sample's innermost or outermost frame that matches, or NO_ID. */
MUST_CHECK struct error *frame_pattern_find(struct frame_pattern *pattern, struct session *session,
					    const struct item *item, bool outermost,
					    uint32_t *index);
void frame_pattern_free(struct frame_pattern *pattern);
