/* The whole of a session, for the files that implement it. */
#pragma once

#include "session/batch.h"
#include "session/parts.h"
#include "session/watch.h"
#include "wire/group_history.h"

struct function_table {
	struct interner names, files;
	struct interner keys; /* a function's id is its key's */
	struct id_map name_by_symbol, file_by_pointer; /* by the address of the object's string */
	struct interner series_keys;
	VECTOR(uint32_t) first_of_series_key; /* a function's id */
	struct source_frame lone_frame; /* see names_frames() */
	struct output scratch;
	struct arena arena;
};

struct pipeline {
	struct session session;
	struct session_options options;
	struct source *source;
	struct stage *last_stage; /* or NULL */
	bool is_retired; /* the objects and the pool are a later generation's */
	/* See named_session.h. Such a pipeline has nothing else but its session. */
	bool is_named;
	const struct location *named_variable;
	uint64_t sideband_records;
	uint64_t prompt_asked_at; /* the time of the sample that last asked for prompt reading */
	size_t locations_kept; /* how many names_keep() has dealt with */
	struct process_tracker tracker;
	struct parts *parts; /* of a series, whose `tracker` is that of one file; otherwise NULL */
	struct remap_check remap_check;
	struct callchain_reader *readers; /* one for each thread of the pool */

	/* A ring. The oldest batch is the one being handed out, once it has been waited for. */
	struct batch *batches;
	size_t batch_count, oldest, in_flight;
	bool oldest_ready;
	bool source_over; /* it has ended, or failed */
	struct error *failure; /* the source's, until the records before it have been handed out */
	bool has_kernel_sample, has_kernel_names;
	uint64_t polled_at, polls;

	size_t next_slot;
	const struct slot *slot; /* the current item's */
	uint64_t next_member; /* of its group, if it is a sample with values */
	struct item item;
	struct group_history groups;

	struct function_table functions;
	enum name_detail detail_of_all; /* see names_ahead_expect() */
	VECTOR(uint64_t) samples_at; /* by the id of the ip's location */
};

static inline struct pipeline *pipeline_of(struct session *session)
{
	return CONTAINER_OF(session, struct pipeline, session);
}

/* The batch of age 0 is the oldest. */
static inline struct batch *batch_at(const struct pipeline *pipeline, size_t age)
{
	return &pipeline->batches[(pipeline->oldest + age) % pipeline->batch_count];
}

/* Opens all but the objects and the pool, which are set. */
MUST_CHECK struct error *pipeline_open(struct pipeline *pipeline);
/* The next item, before any stage. */
MUST_CHECK struct error *pipeline_next(struct pipeline *pipeline, const struct item **item);
/* Gives the location its id, or replaces it by the one for a JIT's code of that time. */
MUST_CHECK struct error *pipeline_publish(struct pipeline *pipeline, uint64_t time,
					  const struct location **location);

/* If `batch` has the first sample in the kernel, sets a worker to read the kernel's names. */
void kernel_names_begin(struct pipeline *pipeline, const struct batch *batch);
/* While a worker reads them, loads what the frames in flight will need. It may return sooner. */
void kernel_names_await(struct pipeline *pipeline, const struct dso_state *kernel);

/* Counts the current item in the session's quality. */
MUST_CHECK struct error *quality_count(struct pipeline *pipeline);
/* Sums up in the session's quality what it knows by location and by dso. */
MUST_CHECK struct error *quality_summarize(struct session *session, struct quality *summary);
void function_table_free(struct function_table *table);
