/* A profile as the gzipped protocol buffer that pprof and profile stores read. */
#pragma once

#include "profile/time_spans.h"
#include "render/events.h"

struct pprof_options {
	const struct event_indexes
		*events; /* each has a value for its period, after the samples' */
	bool inlines;
	struct time_span extent; /* of the samples */
	const struct notes *notes; /* become comments */
};

MUST_CHECK struct error *pprof_write(const struct profile *profile,
				     const struct pprof_options *options, struct output *output);
