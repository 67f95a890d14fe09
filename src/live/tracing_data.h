/* The formats of a recording's tracepoints, without which their raw bytes cannot be read. */
#pragma once

#include "event/event.h"
#include "wire/recording.h"

/* Sets the recording's tracing_data, unless none of the events is a tracepoint. */
MUST_CHECK struct error *tracing_data_gather(struct recording *recording,
					     const struct event_list *events);
