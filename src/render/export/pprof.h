/* A profile as the gzipped protocol buffer that pprof and profile stores read. */
#pragma once

#include "analysis/events.h"

/* Labels. Either may be NULL. */
struct pprof_cgroup {
	const char *path, *container;
};

struct pprof_options {
	const struct event_sums *events; /* each has a value for its period */
	bool inlines;
	uint64_t start_time, duration; /* of the recording, on the events' clock */
	/* Each of these may be 0. */
	const char *type_name; /* in place of the only event's */
	uint64_t period; /* in place of the first event's mean, which needs a sample */
	const struct pprof_cgroup *cgroups; /* by the rows' details */
};

struct pprof;

/* Asks for no name, and leaves the samples to be compressed by other threads in the meantime. */
MUST_CHECK struct error *pprof_open(const struct profile *profile, struct pprof_options options,
				    struct pprof **pprof);
/* Once. The notes become comments. */
MUST_CHECK struct error *pprof_write(struct pprof *pprof, const struct notes *notes,
				     struct output *output);
/* After pprof_write(): the bytes that a reader unpacks. */
size_t pprof_size(const struct pprof *pprof);
/* Before the profile's session is closed. */
void pprof_close(struct pprof *pprof);
DEFINE_CLEANUP(struct pprof, pprof_close)
