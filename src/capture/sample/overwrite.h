/*
 * The flight recorder. Its samples wait in rings that are overwritten, and can be of any age when a
 * snapshot takes them. So the sideband waits too, and both are then queued in time order, which
 * gives each sample the mappings of its time. One thread at a time.
 */
#pragma once

#include "capture/sample/backpressure.h"

/* Start as { .attr, .backpressure }. */
struct overwrite {
	const struct event_attr *attr; /* gives the time and id of any record */
	struct backpressure *backpressure;

	struct output records;
	VECTOR(struct overwrite_entry) entries;
	/* Sideband up to this time has been queued, so older samples can no longer be resolved. */
	uint64_t horizon;
};

/* Copies a sideband record. Call it in the order of their times. */
void overwrite_hold(struct overwrite *overwrite, const struct record *record,
		    const struct sample_id *sample_id);
/* Between snapshots: if too many sideband records wait, queues the oldest. */
void overwrite_trim(struct overwrite *overwrite);
/* A record_visitor for sampler_snapshot(). The sideband rings must be drained after it. */
MUST_CHECK struct error *overwrite_add_sample(void *overwrite, const struct record *record);
/* Gives everything to the queue, in order. */
void overwrite_release(struct overwrite *overwrite);
void overwrite_free(struct overwrite *overwrite);
