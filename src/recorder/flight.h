/*
 * The flight recorder. Its samples wait in rings that are overwritten, and can be of any age when
 * a snapshot takes them; so the task records wait too, and the two are then given out in one
 * order, which lets each sample meet the mappings that it had. One thread at a time.
 */
#pragma once

#include "recorder/admission.h"

/* Start as { .attr, .admission }. */
struct flight {
	const struct event_attr *attr; /* gives the time and id of any record */
	struct admission *admission;

	struct output records;
	VECTOR(struct flight_entry) entries;
	/* Task records up to this time have been given out, so older samples have lost their place.
	 */
	uint64_t horizon;
};

/* Copies a task record, in the order of their times. */
void flight_hold(struct flight *flight, const struct record *record,
		 const struct record_stamp *stamp);
/* Between snapshots: if too many task records wait, gives the oldest to the queue. */
void flight_trim(struct flight *flight);
/* A record_visitor for sampler_snapshot(). The rings of task records must be drained after it. */
MUST_CHECK struct error *flight_add_sample(void *flight, const struct record *record);
/* Gives everything to the queue, in order. */
void flight_release(struct flight *flight);
void flight_free(struct flight *flight);
