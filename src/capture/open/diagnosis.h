/*
 * Why the kernel refused an event, and what the user can do. Failed opens and `tacho doctor` both
 * ask here. A message gives the cause alone, so that events which share one can be reported
 * together.
 */
#pragma once

#include "event/event.h"

#define HINT_SEE_KERNEL "run as root, or: sudo sysctl kernel.perf_event_paranoid=1"
#define HINT_LOCK_MORE "raise the limit that 'ulimit -l' shows, or kernel.perf_event_mlock_kb"
#define HINT_CONTAINER                                                                   \
	"in Docker or Podman add --cap-add PERFMON; in Kubernetes add that capability; " \
	"in a systemd unit set SystemCallFilter=perf_event_open"

struct failed_open {
	const struct event_attr *attr;
	const struct event *event; /* may be NULL */
	int pid, cpu; /* as for the system call; -1 for a cgroup's */
	int number;
};

/* The kind is ERROR_UNSUPPORTED if no one could open the event here. */
RETURNS_ERROR struct error *diagnosis_of_open(const struct failed_open *open);
/* NULL if this process may open events on itself; otherwise why no event at all can be opened. */
MUST_CHECK struct error *diagnosis_of_access(void);
/* NULL if the machine has a hardware PMU; otherwise a clause that says so. */
const char *diagnosis_missing_pmu(void);
/* For a group, or a single event, that was enabled but was never given a counter. */
RETURNS_ERROR struct error *diagnosis_of_starving(const struct event *event, bool grouped);
