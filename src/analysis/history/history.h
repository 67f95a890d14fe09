/*
 * The recent past of a live profile, bounded in time and in bytes. Its samples have their names, so
 * it outlasts the sessions that they came from. One thread writes it and takes snapshots, which any
 * thread may then replay (replay.h) with no lock.
 */
#pragma once

#include "analysis/history/slice_writer.h"

/* Start as { recording, max_age, max_size, the time now }. */
struct history {
	const struct recording
		*recording; /* it outlasts every snapshot; only its events are read */
	uint64_t max_age, max_size;
	uint64_t begins; /* nothing from this time on has been dropped */

	VECTOR(struct slice *) slices; /* oldest first */
	uint64_t size; /* of those */
	struct slice_writer writer;
	uint64_t writer_begins;
	struct losses losses; /* that have been written */
};

/* All zeros can be freed. */
struct history_snapshot {
	struct recording recording; /* the history's events, and the clock */
	struct time_span span; /* of which it has everything */
	VECTOR(struct slice *) slices;
};

/* As slice_writer_add(). */
MUST_CHECK struct error *history_add(struct history *history, struct session *session,
				     const struct item *item, const char *cgroup);
/* Call it when later items will be another session's. */
MUST_CHECK struct error *history_end_session(struct history *history);
/* Call it about once a second, with the losses since the start. It drops what is too old. */
MUST_CHECK struct error *history_advance(struct history *history, uint64_t time,
					 struct losses losses);
/* `time` is when the last item that was added had been asked for. */
MUST_CHECK struct error *history_snapshot_take(struct history *history, uint64_t time,
					       struct history_snapshot *snapshot);
void history_free(struct history *history);

void history_snapshot_free(struct history_snapshot *snapshot);
