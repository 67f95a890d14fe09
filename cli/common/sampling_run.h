/* What the commands that sample add to a capture run. */
#pragma once

#include "capture/sample/sampling.h"
#include "cli/common/capture_run.h"
#include "live/profiler.h"

/* Parsers for option tables, of a struct sampling_options' members and a ring's size. */
MUST_CHECK struct error *option_parse_frequency(void *field, const char *value);
MUST_CHECK struct error *option_parse_call_graph(void *field, const char *value);
MUST_CHECK struct error *option_parse_ring_size(void *field, const char *value);

/* Prepares the run, and makes the plan that samples the events. */
MUST_CHECK struct error *sampling_run_plan(struct capture_run *run, const struct event_list *events,
					   const struct sampling_options *sampling,
					   struct plan *plan);
/* Tells the profiler of a CPU that comes or goes, and of enable and disable. Ignores other wakes.
 */
MUST_CHECK struct error *sampling_run_follow(struct profiler *profiler, const struct wake *wake);
