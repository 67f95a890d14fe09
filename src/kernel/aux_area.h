/*
 * The second ring of an event whose hardware writes a trace. It hangs on the event's first ring,
 * and must be unmapped before that is. One thread at a time.
 */
#pragma once

#include "kernel/ring.h"

struct aux_area {
	struct perf_event_mmap_page *control; /* the first ring's; NULL if nothing is mapped */
	const uint8_t *data;
	size_t size; /* a power of two */
	uint64_t read; /* the head, as of the last aux_area_pass() */
	/* Only if it is overwritten: the bytes that were before `read` at that time. */
	uint8_t *witness;
};

/* What has not been read. */
struct aux_span {
	uint64_t head;
	size_t size; /* of the bytes before the head */
	bool has_gap; /* what came before them has been overwritten */
};

/* Gives 0 or an errno: EPERM or ENOMEM if the memory cannot be locked. */
int aux_area_map(struct aux_area *area, const struct ring *ring, size_t size, bool overwritten);
void aux_area_unmap(struct aux_area *area);
/* After that: moves the first ring's records to plain memory, so that the event can end. */
void aux_ring_detach(struct ring *ring);

/* The events that write to an overwritten area must be off until aux_area_pass(). */
struct aux_span aux_area_unread(const struct aux_area *area);
void aux_area_copy(const struct aux_area *area, struct aux_span span, void *into);
/* All up to the head has been dealt with, and its room goes back to the hardware. */
void aux_area_pass(struct aux_area *area, uint64_t head);
