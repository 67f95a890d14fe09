/* A stretch of a history, as the items of a named session, so that any view can be made of it. */
#pragma once

#include "analysis/history/history.h"

struct replay {
	struct session *session;
	struct time_span span; /* the part of the stretch that the snapshot has; it may be empty */
	const char *cgroup; /* of the current sample, or NULL. It lasts as long as the snapshot. */
};

/* The snapshot must outlast the replay. */
MUST_CHECK struct error *replay_open(const struct history_snapshot *snapshot,
				     struct time_span stretch, struct replay **replay);
/*
 * NULL after the last. Waits are cut at the edges of the stretch. The records are only those of
 * forks, execs and exits, with no body, and their tasks have only a pid and a tid.
 */
MUST_CHECK struct error *replay_next(struct replay *replay, const struct item **item);
/* After the last item: adds a note for what was lost or cut within the stretch. */
void replay_describe(const struct replay *replay, struct notes *notes);
void replay_close(struct replay *replay);
DEFINE_CLEANUP(struct replay, replay_close)
