/*
 * The unit of work: the owner reads a run of records and gives each its sample context, and any one
 * thread unwinds the samples.
 */
#pragma once

#include "session/callchain.h"
#include "session/remap_check.h"

struct slot {
	struct source_record source;
	struct sample_context context;
	/* For a sample that is not malformed. */
	struct sample sample;
	struct stack_summary stack;
	size_t first_frame;
};

/* All zeros, with `readers` set, is an empty batch. */
struct batch {
	struct job job;
	struct callchain_reader *readers;
	VECTOR(struct slot) slots;
	size_t records_read; /* a live session adds and drops records: see remap_check.h */
	struct arena added_records;
	struct frames frames;
	VECTOR(struct address_space)
	spaces; /* shared, so that the slots' contexts do not change */
	struct error *error;
};

/* An error in *failure is the source's, and comes after the records that were read. */
MUST_CHECK struct error *batch_fill(struct batch *batch, struct source *source,
				    struct process_tracker *tracker,
				    struct remap_check *remap_check, struct error **failure);
void batch_submit(struct batch *batch, struct pool *pool);
/* Gives the records back to the source. */
void batch_empty(struct batch *batch, struct source *source);
void batch_free(struct batch *batch);

static inline bool slot_is_sample(const struct slot *slot)
{
	return slot->source.record->type == PERF_RECORD_SAMPLE && !slot->context.malformed;
}
