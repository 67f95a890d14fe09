/*
 * From the kernel's records to the queue, and what gives way when the queue fills: first the deep
 * end of each stack, then samples, and last the records that say which task runs which code.
 * Whatever gives way is counted. One thread at a time: the queue's producer.
 */
#pragma once

#include "capture/sample/id_remap.h"
#include "capture/sample/queue.h"
#include "wire/losses.h"

/* Start with all zeros but for the first three. */
struct backpressure {
	struct id_remap *id_remap;
	struct queue *queue;
	size_t limit; /* of the queue's backlog, in bytes */

	struct losses losses; /* those in rings are as far as the kernel's records have told */
	uint64_t time; /* of the newest record */
	/* Dropped here, and not yet told by a record in the queue. */
	uint64_t unreported_others;
	VECTOR(uint64_t) unreported_samples; /* by event */
};

/*
 * The stamp is the record's, with the kernel's id. A `period` other than 0 replaces a sample's own.
 * Gives false if the record was dropped.
 */
bool backpressure_add(struct backpressure *backpressure, const struct record *record,
		      const struct sample_id *sample_id, uint64_t period);
/* Adds records that say how many were dropped, so that every reader of the recording learns it. */
void backpressure_report_drops(struct backpressure *backpressure);
/* Adds a PERF_RECORD_LOST or _LOST_SAMPLES for the event at `index`, unless the count is 0. */
void backpressure_report_loss(struct backpressure *backpressure, uint32_t type, uint32_t index,
			      uint64_t count);
void backpressure_free(struct backpressure *backpressure);
