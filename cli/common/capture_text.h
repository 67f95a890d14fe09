/* What a capture says about its events on request, in perf's layouts, on stderr. */
#pragma once

#include "capture/open/plan.h"

/* For plan_options.trace. */
void capture_trace_open(const struct event_attr *attr, int pid, int cpu, int group,
			unsigned long flags, const int *result);
/* The control command `evlist`, whose argument may be NULL. False if the argument is wrong. */
bool capture_list_events(const struct plan *plan, const char *argument);
