/*
 * Events that count nothing. They ask the kernel what it supports, report on tasks, and own rings,
 * which thereby outlive the events and the CPUs that write to them.
 */
#pragma once

#include "kernel/perf.h"
#include "kernel/ring.h"

/* Every user who may open any event may open this one. */
static inline struct event_attr dummy_attr(void)
{
	return (struct event_attr){ .type = PERF_TYPE_SOFTWARE,
				    .size = sizeof(struct event_attr),
				    .config = PERF_COUNT_SW_DUMMY,
				    .exclude_kernel = true,
				    .exclude_hv = true,
				    .exclude_callchain_kernel = true };
}

struct ring_request {
	int cpu, tid; /* one of them is -1 */
	size_t size; /* rounded up to a power of two, and to a page */
	uint32_t watermark; /* the bytes that wake its reader; 0 for half of it */
	const struct event_attr *like; /* whose clock and direction it has, or NULL */
};

size_t dummy_ring_size(size_t wanted);
/* Gives 0 or an errno: EPERM or ENOMEM if the ring cannot be locked in memory. */
int dummy_ring_open(struct ring *ring, const struct ring_request *request);
/* Sends an event's records to the ring, which may be its own. Gives 0 or an errno. */
int dummy_ring_connect(const struct ring *ring, int fd);
/* Accepts a ring that is all zeros. */
void dummy_ring_close(struct ring *ring);

/* Adds the ring to an epoll set, which rings_rearm() empties after a wake. Gives 0 or an errno. */
int rings_watch(int epoll, const struct ring *ring);
void rings_rearm(int epoll);
