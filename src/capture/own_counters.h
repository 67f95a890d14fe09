/* A thread's own hardware counters, read with no system call where the kernel allows that. */
#pragma once

#include <pthread.h>

#include "capture/counters.h"
#include "capture/open_set.h"

/* All zeros reads nothing. */
struct own_counters {
	const struct perf_event_mmap_page *
		*pages; /* by event; NULL unless every open one has one */
	size_t count;
	pthread_t thread;
};

/* Before the plan is opened. Gives false if it counts anything but this thread's hardware events.
 */
bool own_counters_request(struct plan *plan);
/* Where the kernel or memory does not allow it, `pages` stays NULL. */
void own_counters_map(struct own_counters *own, const struct open_set *set);
/* The events are those of the set's last site. Gives false if it takes a system call after all. */
bool own_counters_read(const struct own_counters *own, uint32_t event, struct count *count);
void own_counters_free(struct own_counters *own);
