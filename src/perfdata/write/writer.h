/*
 * Writes perf.data that every reader opens. The writer borrows the recording and describes it anew
 * at each checkpoint and at the end, so ids, build ids and extras may be added at any time by the
 * thread that calls the writer. Features follow from the recording: groups, clocks and branch
 * stacks from its events, the others from the fields that are set. One thread at a time.
 *
 * After the first failure, such as a full disk, the file keeps what it holds, later records are
 * dropped, and no call reports the failure a second time.
 */
#pragma once

#include "wire/auxtrace.h"
#include "wire/recording.h"

struct writer_options {
	/* "-" is standard output. That, and any path that is not a regular file, gets pipe form. */
	const char *path;
	int compression; /* a zstd level, or 0 */
	/* For a copy: it takes the path only at writer_finish(), and no PATH.old is kept. */
	bool replace;
	const struct writer *predecessor; /* in a series: the path stays locked between the two */
	/*
	 * An fd, or 0. While it is readable, the writer gives up on a pipe that nobody opens
	 * or reads, instead of waiting for good. It is never read.
	 */
	int interrupt;
};

struct writer;

/*
 * Makes sure that the file can be written, with mode 0600, and leaves what is at the path alone.
 * No other recorder gets the path until this one is closed. The recording may still be empty.
 */
MUST_CHECK struct error *writer_open(const struct writer_options *options,
				     const struct recording *recording, struct writer **writer);
/*
 * The new run has started: moves the previous file to PATH.old and puts this one, readable, in its
 * place. The recording has its events and tracing data by now. Records that were added earlier
 * have waited in memory.
 */
MUST_CHECK struct error *writer_start(struct writer *writer);

/* Copies one record, or a run of whole ones. Their sizes are multiples of 8. */
MUST_CHECK struct error *writer_add(struct writer *writer, const struct record *record);
MUST_CHECK struct error *writer_add_all(struct writer *writer, const void *records, size_t size);
/* The same for the records that describe a hardware trace. They go before any of the trace. */
MUST_CHECK struct error *writer_add_trace_info(struct writer *writer, const void *records,
					       size_t size);
/* The record, and its `size` bytes of trace. */
MUST_CHECK struct error *writer_add_trace(struct writer *writer,
					  const struct auxtrace_record *record, const void *trace);
/*
 * Adds FINISHED_ROUND, unless the round is empty: nothing added from now on is older than the
 * newest record before the previous call.
 */
MUST_CHECK struct error *writer_end_round(struct writer *writer);
/* Makes all so far readable even if the process is killed. It is cheap: there is no fsync. */
MUST_CHECK struct error *writer_checkpoint(struct writer *writer);
/*
 * The last checkpoint, which stores the extras however large, and marks the file as finished. It
 * fails unless the path then leads to this recording.
 */
MUST_CHECK struct error *writer_finish(struct writer *writer);

/*
 * Bytes of records as they are stored, less those that wait to be compressed. It never falls before
 * a failure.
 */
uint64_t writer_size(const struct writer *writer);
/* Bytes of records so far, before compression. */
uint64_t writer_plain_size(const struct writer *writer);
/* Of the file itself, beyond any symbolic links; NULL for pipe form. */
const char *writer_path(const struct writer *writer);
/* An O_PATH fd of that file's folder, which stays the writer's. */
int writer_folder(const struct writer *writer);
/* If the writer was never started, nothing is left behind. */
void writer_close(struct writer *writer);
DEFINE_CLEANUP(struct writer, writer_close)
