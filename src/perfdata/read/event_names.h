/* Names for the events that a file does not name. */
#pragma once

#include "wire/recording.h"

/* Names each event whose name is "", by the tracepoints' formats, simpleperf's list or its attr. */
MUST_CHECK struct error *events_name(struct recording *recording);
/* Names one event by its attr. */
MUST_CHECK struct error *event_name_by_attr(struct recording *recording,
					    struct recorded_event *event);
