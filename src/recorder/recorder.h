/*
 * The consumer of a profiler that writes its items to perf.data.
 *
 *	recorder_open(), recorder_start(), release the command, recorder_commit()
 *	recorder_work() whenever the profiler's fd is readable
 *	recorder_stop(), recorder_finish(), recorder_close()
 *
 * One thread calls everything here. After an error, only the last three may be called.
 */
#pragma once

#include "live/profiler.h"
#include "recorder/rotation.h"

/* What the pointers refer to must outlive the recorder. */
struct recorder_options {
	const struct sampling_options *sampling;
	struct capture_tuning tuning;
	struct rotation_options files;
	const char *vmlinux; /* or NULL */

	/* Each is 0 for never. The last two need a set of files that is a series. */
	uint64_t max_size; /* records are written until the files take this many bytes on disk */
	uint64_t switch_size, switch_period;

	/* Called for each file that is finished before the last. May be NULL. */
	void (*file_switched)(void *context, const struct stored_file *file);
	void *context;
};

struct recorder;

/* Opens the events of a plan that sampling_configure() has filled in. No file is touched. */
MUST_CHECK struct error *recorder_open(struct plan *plan, const struct event_list *events,
				       const struct recorder_options *options,
				       struct recorder **recorder);
MUST_CHECK struct error *recorder_start(struct recorder *recorder);
/* The run has really begun: the previous file moves to PATH.old, and this one takes its place. */
MUST_CHECK struct error *recorder_commit(struct recorder *recorder);

/* For its fd, and to switch events and follow CPUs. */
struct profiler *recorder_profiler(const struct recorder *recorder);
/* Writes what has come, and keeps the file readable at all times. */
MUST_CHECK struct error *recorder_work(struct recorder *recorder);
/* Whether `max_size` has been reached. */
bool recorder_is_full(const struct recorder *recorder);

/* Makes everything up to this moment readable, including what overwritten rings hold. */
MUST_CHECK struct error *recorder_snapshot(struct recorder *recorder);
/* The same, and then finishes the file and begins the next of the series. */
MUST_CHECK struct error *recorder_switch_file(struct recorder *recorder);

/* As profiler_stop(). Nothing that comes later is recorded. */
MUST_CHECK struct error *recorder_stop(struct recorder *recorder, uint64_t command_time);
/* Writes the rest. `quality` gets the problems of the whole recording, each with its fix. */
MUST_CHECK struct error *recorder_finish(struct recorder *recorder, struct stored_file *file,
					 struct notes *quality);
void recorder_close(struct recorder *recorder);
DEFINE_CLEANUP(struct recorder, recorder_close)
