/*
 * Pairs begin events with their ends: a system call, a function call, a wait for a lock, a request
 * to a disk. It holds only the spans that are open, and nothing of a session, so it outlives a
 * generation. Start as { .nesting = ..., .payload_size = ... }, and show it every item:
 *
 *	if (item->kind != ITEM_SAMPLE)
 *		pairing_observe(&pairing, item);
 *	else if (it is a begin)
 *		TRY(pairing_begin(&pairing, item, key, &span));
 *	else if ((span = pairing_end(&pairing, item, key)))
 *		TRY(distribution_add(&durations, item->time - span->start));
 */
#pragma once

#include "session/session.h"

/* With this many open, the older half is dropped. */
enum { PAIRING_MAX_OPEN = 1 << 18 };

/* What a begin means while a span with its key is open. */
enum nesting {
	NESTING_ALL, /* a nested call: each end closes the innermost */
	NESTING_OUTERMOST, /* a nested call, but only the outermost is a span */
	NESTING_KEEP_FIRST, /* the same span again, as when a mutex spins and then sleeps */
	NESTING_KEEP_LAST, /* a new span: the open one will never end */
};

struct span {
	uint64_t key, start;
	int32_t tid; /* that began it */
	uint32_t begins; /* 1 for a new span; more once the nesting has joined others to it */
	uint64_t serial; /* 0 in a free slot */
	uint32_t below; /* the slot of the next older span in its chain, or of the next free slot */
	/*
	 * The caller's plain data, zeroed when the span is new. It must not point into a session.
	 */
	_Alignas(8) uint8_t payload[];
};

struct pairing {
	enum nesting nesting;
	bool across_threads; /* the key alone pairs; otherwise an end is its own thread's */
	size_t payload_size;

	uint64_t open;
	uint64_t dropped_at_loss; /* records were lost while they were open */
	uint64_t dropped_at_limit;
	uint64_t unended; /* their thread exited, or NESTING_KEEP_LAST replaced them */

	VECTOR(uint64_t) words; /* the slots */
	uint32_t slot_count, free_plus_one;
	uint64_t serial;
	struct id_map chains; /* the newest span's slot, by thread or by key */
};

#define AUTO_PAIRING CLEANUP(pairing_free)

/* A span that any of these gives is valid until the next pairing_begin(). */
MUST_CHECK struct error *pairing_begin(struct pairing *pairing, const struct item *item,
				       uint64_t key, struct span **span);
/* The span that this item closes, or NULL. It started no later than the item. */
struct span *pairing_end(struct pairing *pairing, const struct item *item, uint64_t key);
/* The innermost open span of that thread and key, or NULL. */
struct span *pairing_find(const struct pairing *pairing, int32_t tid, uint64_t key);
/* Each open span in turn, in no order, and then NULL. `position` starts at 0. */
struct span *pairing_next_open(const struct pairing *pairing, uint32_t *position);

/* Drops every open span at a loss or a break, and a thread's at its exit. Other items change
 * nothing. */
void pairing_observe(struct pairing *pairing, const struct item *item);
/* Adds a note for the spans that were dropped. `what` is a plural, such as "calls". */
void pairing_describe(const struct pairing *pairing, const char *what, struct notes *notes);
void pairing_free(struct pairing *pairing);

/* Whether the item says that samples before it are missing. */
bool item_is_loss(const struct item *item);
/* Whether the item says that what follows is from another run, or another host. */
bool item_is_break(const struct item *item);
