/* Writes a profiler's hardware trace to the recorder's files. Without a trace, it does nothing. */
#pragma once

#include "live/profiler.h"
#include "recorder/rotation.h"

/* All zeros can be freed. */
struct trace_store {
	struct aux_rings *rings; /* NULL without a trace */
	struct rotation *files;
	enum trace_kind kind;
	bool is_per_cpu;
	struct output info; /* the records that each file begins with */
	VECTOR(struct sample_id)
	running; /* by CPU: the last thread that it ran, if the id is set */
	uint64_t size; /* of the trace in all files */
	bool file_has_trace;
};

/* After rotation_describe(). It begins the first file. */
MUST_CHECK struct error *trace_store_open(struct trace_store *store, const struct plan *plan,
					  struct profiler *profiler, struct rotation *files);
/* For each later file of a series. */
MUST_CHECK struct error *trace_store_begin_file(struct trace_store *store);
/* For each record that is stored and is no sample. */
MUST_CHECK struct error *trace_store_follow(struct trace_store *store, const struct item *item);
/* Writes what has come, in whole chunks, until the writer has `max_size` bytes. Drops the rest. */
MUST_CHECK struct error *trace_store_write(struct trace_store *store, uint64_t max_size,
					   bool *has_written);
/* Says how much there is, and how to decode the file at that path. */
void trace_store_describe(const struct trace_store *store, const char *path, struct notes *notes);
void trace_store_free(struct trace_store *store);
