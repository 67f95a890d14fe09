/*
 * Moves the kernel's records to the queue, and decides what is dropped when the queue fills: first
 * the deep end of each stack, then samples, and last the sideband. Every drop is counted. One
 * thread at a time: the queue's producer.
 */
#pragma once

#include "capture/sample/id_remap.h"
#include "capture/sample/queue.h"
#include "capture/sample/stack_copier.h"
#include "wire/losses.h"

/* Start with all zeros but for the first three. */
struct backpressure {
	struct id_remap *id_remap;
	struct queue *queue;
	size_t limit; /* of the queue's backlog, in bytes */

	/* If set, it follows the next sample in the queue, and `chain_copy` is then set to its
	 * copy. */
	struct bytes chain;
	struct prompt_chain *chain_copy;

	struct stack_copier copier; /* the caller flushes it before it publishes the queue */
	struct losses losses; /* in rings: only those that LOST records have reported */
	uint64_t time; /* of the newest record */
	/* Records dropped here that no LOST record in the queue reports yet. */
	uint64_t unreported_others;
	VECTOR(uint64_t) unreported_samples; /* by event */
};

/*
 * `sample_id` is the record's, with the kernel's id. A `period` other than 0 replaces a sample's
 * own. Returns false if the record was dropped.
 */
bool backpressure_add(struct backpressure *backpressure, const struct record *record,
		      const struct sample_id *sample_id, uint64_t period);
/* Adds LOST records for the drops, so that every reader of the recording sees them. */
void backpressure_report_drops(struct backpressure *backpressure);
/* Adds a PERF_RECORD_LOST or _LOST_SAMPLES for the event at `index`, unless the count is 0. */
void backpressure_report_loss(struct backpressure *backpressure, uint32_t type, uint32_t index,
			      uint64_t count);
void backpressure_free(struct backpressure *backpressure);
