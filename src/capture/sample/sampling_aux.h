/*
 * Makes a plan for sampling fit to record a hardware trace too. A sampler refuses a tracing event
 * whose plan has not been through here. Without such an event, nothing is changed.
 */
#pragma once

#include "capture/sample/sampling.h"

/* After sampling_add_events(). */
MUST_CHECK struct error *sampling_aux_add_events(const struct sampling_options *options,
						 struct catalogue *catalogue,
						 struct event_list *events);
/* After sampling_configure(). */
MUST_CHECK struct error *sampling_aux_configure(const struct sampling_options *options,
						struct plan *plan);

/* The value of -S, which may be NULL: an optional e, and an optional size. */
MUST_CHECK struct error *aux_snapshot_parse(const char *text, struct aux_plan *aux);
/* The second size of -m. */
MUST_CHECK struct error *aux_size_parse(const char *text, struct aux_plan *aux);
