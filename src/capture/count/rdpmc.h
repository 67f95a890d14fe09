/* A thread's own hardware counters, read with no system call where the kernel allows that. */
#pragma once

#include <pthread.h>

#include "capture/count/reading.h"
#include "capture/open/event_fds.h"

/* All zeros reads nothing. */
struct rdpmc_counters {
	const struct perf_event_mmap_page *
		*pages; /* by event; NULL unless every open one has one */
	size_t count;
	pthread_t thread;
};

/*
 * Before the plan is opened. Returns false if it counts anything but this thread's hardware events.
 */
bool rdpmc_counters_request(struct plan *plan);
/* Where the kernel or memory does not allow it, `pages` stays NULL. */
void rdpmc_counters_map(struct rdpmc_counters *own, const struct event_fds *fds);
/* Reads an event of the last fd slot. Returns false if that takes a system call after all. */
bool rdpmc_counters_read(const struct rdpmc_counters *own, uint32_t event, struct count *count);
void rdpmc_counters_free(struct rdpmc_counters *own);
