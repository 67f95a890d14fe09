/* Folded stacks: "THREAD;OUTERMOST;...;INNERMOST WEIGHT", a line for each distinct stack. */
#pragma once

#include "analysis/events.h"

struct folded_options {
	const struct event_sums *events; /* if there are several, lines begin with the event */
	bool inlines;
	bool by_period; /* the weight is the period, and not the number of samples */
};

MUST_CHECK struct error *folded_write(const struct profile *profile,
				      const struct folded_options *options, struct output *output);
