/*
 * The AUX areas of a sampler, and the trace on its way from them to the recorder. The trace goes
 * round the queue of records: it is large, has no place in their order, and needs no work.
 *
 * Any thread may call aux_rings_take(). The rest is for the thread that
 * has the sampler.
 */
#pragma once

#include <pthread.h>

#include "capture/open/fd_slot.h"
#include "kernel/aux_area.h"
#include "wire/auxtrace.h"

/* As perf.data holds it. */
struct aux_chunk {
	struct aux_chunk *next;
	struct auxtrace_record record;
	uint8_t trace[];
};

struct aux_rings {
	struct event_fds *fds;
	VECTOR(struct aux_ring) list; /* a CPU that comes back has its old place */
	struct time_conversion conversion; /* set with the first area */
	bool has_snapshot, is_stopped;

	pthread_mutex_t lock; /* guards the rest */
	struct aux_chunk *oldest, *newest;
	size_t backlog;
};

void aux_rings_init(struct aux_rings *rings, struct event_fds *fds);
/* Hangs an area on a ring that is mapped on the event's own fd. Gives 0 or an errno. */
int aux_rings_map(struct aux_rings *rings, const struct ring *ring, size_t size,
		  const struct fd_slot *fd_slot, uint32_t event);
/* Reads what is left in the area of that ring, if it has one, and unmaps it. */
void aux_rings_unmap(struct aux_rings *rings, const struct ring *first);
/* Switches on the tracing events that are meant to be on: they are opened off, with no area. */
MUST_CHECK struct error *aux_rings_start(struct aux_rings *rings);

/* Reads the areas that are due. Returns whether there is more to take. */
bool aux_rings_pass(struct aux_rings *rings);
/* Reads all that the areas hold; of overwritten ones, a snapshot. */
MUST_CHECK struct error *aux_rings_flush(struct aux_rings *rings);
/* All chunks so far, oldest first, or NULL. The caller frees each. */
struct aux_chunk *aux_rings_take(struct aux_rings *rings);
/* The areas have been unmapped. */
void aux_rings_free(struct aux_rings *rings);
