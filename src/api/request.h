/* From a caller's event string and scope to a plan, for counters and the sampler alike. */
#pragma once

#include "api/api.h"
#include "capture/open/plan.h"
#include "event/parse.h"
#include "kernel/cpu_watch.h"

/* Start as REQUEST_NONE. It must not move once it has a plan. */
struct request {
	struct notes notes;
	struct catalogue *catalogue;
	struct event_list events;
	struct target target;
	struct plan plan;
	struct cpu_watch cpus; /* open only for TACHO_CPUS */
};

#define REQUEST_NONE ((struct request){ .cpus.uevents = -1 })

/* `events` may be NULL, for the caller to add its own to the list. */
MUST_CHECK struct error *request_begin(struct request *request, const char *events,
				       enum tacho_scope scope, int32_t pid, const char *cpus);
/* The plan's events start disabled. */
MUST_CHECK struct error *request_plan(struct request *request);
/* Gives a CPU of -1, and allocates nothing, if no CPU has changed. */
MUST_CHECK struct error *request_next_cpu_change(struct request *request,
						 struct cpu_change *change);
void request_free(struct request *request);
