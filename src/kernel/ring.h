/* The memory that an event shares with the kernel. One thread at a time. */
#pragma once

#include "wire/record.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL if nothing is mapped */
	const uint8_t *data;
	size_t size; /* of the data: a power of two */
	int fd; /* the caller's */
	uint64_t read; /* how far records have been handed out */
	uint64_t head; /* how far ring_next() may go */
	uint64_t given_back; /* how far the kernel may overwrite */
	/*
	 * The kernel may have dropped a record after the newest one; it reports that only with the
	 * next.
	 */
	bool may_hide_loss;
	bool is_held; /* the caller's to set: records that were passed stay until ring_release() */
	uint8_t *spare; /* for a record that wraps */
};

/* Gives 0 or an errno: EPERM when locked memory runs out. A backward ring is overwritten. */
int ring_map(struct ring *ring, int fd, size_t size, bool backward);
void ring_unmap(struct ring *ring);

/* Takes in what has been written so far, and gives how many bytes wait to be read. */
size_t ring_refresh(struct ring *ring);
/*
 * The next record up to the last ring_refresh(), or NULL. It is valid until the next call, which
 * gives its space back to the kernel.
 */
const struct record *ring_next(struct ring *ring);

/* The same in two steps, for merging rings: the record stays until ring_advance() passes it. */
const struct record *ring_peek(struct ring *ring);
void ring_advance(struct ring *ring, const struct record *record);
/* Whether the address is in a record that the ring has handed out, and so stays while it is held.
 */
bool ring_contains(const struct ring *ring, const void *address);
void ring_release(struct ring *ring);

/*
 * For one other thread, which looks at records before the ring's reader is done with them. It gives
 * the record at *position, or the oldest that is still there, and moves *position past it. A record
 * that wraps is put in `spare`. Its bytes hold unless ring_has_given_back() its position
 * afterwards.
 */
const struct record *ring_look_ahead(const struct ring *ring, uint64_t *position, void *spare);
bool ring_has_given_back(const struct ring *ring, uint64_t position);
bool ring_is_half_full(const struct ring *ring);

/* Appends the whole records of a backward ring that no earlier call gave, oldest first. */
MUST_CHECK struct error *ring_snapshot(struct ring *ring, struct output *into);
