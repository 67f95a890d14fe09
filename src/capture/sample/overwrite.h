/*
 * The flight recorder. Its samples wait in rings that are overwritten, and can be of any age when
 * a snapshot takes them; so the task records wait too, and the two are then given out in one
 * order, which lets each sample meet the mappings that it had. One thread at a time.
 */
#pragma once

#include "capture/sample/backpressure.h"

/* Start as { .attr, .admission }. */
struct overwrite {
	const struct event_attr *attr; /* gives the time and id of any record */
	struct backpressure *backpressure;

	struct output records;
	VECTOR(struct overwrite_entry) entries;
	/* Task records up to this time have been given out, so older samples have lost their place.
	 */
	uint64_t horizon;
};

/* Copies a task record, in the order of their times. */
void overwrite_hold(struct overwrite *overwrite, const struct record *record,
		    const struct sample_id *sample_id);
/* Between snapshots: if too many task records wait, gives the oldest to the queue. */
void overwrite_trim(struct overwrite *overwrite);
/* A record_visitor for sampler_snapshot(). The rings of task records must be drained after it. */
MUST_CHECK struct error *overwrite_add_sample(void *overwrite, const struct record *record);
/* Gives everything to the queue, in order. */
void overwrite_release(struct overwrite *overwrite);
void overwrite_free(struct overwrite *overwrite);
