/*
 * The one pipeline from records to samples with their tasks and stacks, for files and live captures
 * alike. Workers unwind ahead in batches; items come out in the source's order, and every id is
 * given out in that order, so that nothing depends on the number of threads.
 *
 * One thread, the owner, calls everything in src/session. Tasks, dsos, locations and functions
 * never move, and last as long as the session.
 */
#pragma once

#include "session/quality.h"

/* The source must outlast the session. */
MUST_CHECK struct error *session_open(struct source *source, const struct session_options *options,
				      struct session **session);
MUST_CHECK struct error *session_next(struct session *session, const struct item **item);
/* Any other address in the current sample's process: a branch's end, or its data address. */
MUST_CHECK struct error *session_locate(struct session *session, uint64_t address,
					const struct location **location);

/* Roughly the bytes that the session holds, with its objects. */
uint64_t session_size(struct session *session);
/* The time up to which records have been applied. */
uint64_t session_time(struct session *session);
/*
 * For a live session that has handed out all that it has read. The source and the stages go on in
 * `next`, which knows only the living processes. The old session can still name its locations, and
 * must be closed before the newest is.
 */
MUST_CHECK struct error *session_rotate(struct session *session, struct session **next);
/*
 * Under the same condition: appends the records that a file which begins now must have first, and
 * gives the file's recording the command lines of the living processes.
 */
MUST_CHECK struct error *session_replay(struct session *session, struct recording *into,
					struct output *records);
void session_close(struct session *session);
DEFINE_CLEANUP(struct session, session_close)
