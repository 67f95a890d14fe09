/*
 * A session on a series. Each file is tracked and unwound on its own, as if it were read alone, and
 * all of that is dropped at its end. What items refer to is replaced here by tasks, dsos and
 * locations that last, one for each distinct thing, so that memory does not grow with the files.
 */
#pragma once

#include "session/process_tracker.h"
#include "symbols/lasting_objects.h"

struct parts {
	struct session own; /* the recording, objects and tasks of the file that is being read */
	struct source_part part;
	uint64_t known_until; /* the time of the last record of the file before */
	VECTOR(const struct task *) task_of_own; /* by the id of the file's own */

	struct lasting_objects *objects;
	struct dso_set dsos;
	struct interner texts;
	struct interner task_keys; /* a task's id is its key's */
	struct arena arena;
	struct notes notes; /* of the searches for the files' binaries */
};

/* `session` is the whole, and has its objects. `parts` is zeroed, and must be closed either way. */
MUST_CHECK struct error *parts_open(struct parts *parts, struct session *session);
/* Replaces a task of the file's own by the session's. */
MUST_CHECK struct error *parts_keep_task(struct parts *parts, struct session *session,
					 const struct task **task);
/* The same for a location in `dsos`, which are the file's own. */
MUST_CHECK struct error *parts_keep_location(struct parts *parts, const struct dso_set *dsos,
					     struct location_state **location);
/* Whether the record only tells again, at the start of a file, what its run has told before. */
static inline bool parts_is_repeat(const struct parts *parts, const struct source_record *record)
{
	uint32_t type = record->record->type;

	return parts && parts->part.continues && record->time <= parts->known_until &&
	       (type == PERF_RECORD_FORK || type == PERF_RECORD_COMM || type == PERF_RECORD_MMAP ||
		type == PERF_RECORD_MMAP2 || type == PERF_RECORD_KSYMBOL ||
		type == PERF_RECORD_CGROUP);
}

/* After the file's process tracker has been closed. */
void parts_drop_own(struct parts *parts);
void parts_close(struct parts *parts);
