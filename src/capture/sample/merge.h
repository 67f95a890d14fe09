/*
 * Reads several rings as one, in the order of the records' times, without copying or waiting.
 *
 * A pass reads every ring's head twice, and merges the records up to the second heads until it has
 * passed the first. Whatever caused a record before a first head, such as the mmap before a sample,
 * was written earlier, and so is visible and comes first. One thread at a time.
 */
#pragma once

#include "base/vector.h"
#include "kernel/ring.h"
#include "wire/recording.h"

/* Start as { .attr, .take, .gap, .context }. */
struct merge {
	const struct event_attr *attr; /* gives the time and id of any ring's records */
	/* The record is valid for the call only. */
	void (*take)(void *context, const struct record *record, const struct sample_id *sample_id);
	/* A sideband ring may have lost records between the last one taken and `until`. */
	void (*gap)(void *context, uint64_t until);
	void *context;
	const struct recording *recording; /* for its clock, if there is a sideband ring */

	struct ring *ring; /* during `take`: that of the record, which is at its `read` */
	VECTOR(struct merge_input) inputs;
	VECTOR(struct merge_input *) heap;
};

/* The ring must not move, and nothing else may read it. */
MUST_CHECK struct error *merge_add_ring(struct merge *merge, struct ring *ring, bool is_sideband);
/* Takes at least every record that was written before the call. */
void merge_pass(struct merge *merge);
void merge_free(struct merge *merge);
