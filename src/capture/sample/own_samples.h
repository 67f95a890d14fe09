/*
 * When whole CPUs are sampled, the profiler's work on one sample can cause the next: it faults in
 * memory, reads binaries and writes its file. Such samples are left out, so that they cannot feed
 * back. Clocks and hardware events keep theirs, which are the profiler's true cost.
 */
#pragma once

#include "capture/open/plan.h"
#include "wire/record.h"

/* Sets `skips_own_samples`, once the event's attr is otherwise complete. */
void own_samples_configure(const struct plan *plan, struct planned_event *planned);
/* Whether a tracepoint or probe fired in an interrupt, and so was not caused by the sample's task.
 */
bool sample_is_from_interrupt(const struct record *record, const struct event_attr *attr);
