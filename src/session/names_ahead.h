/*
 * While the samples are still being read, idle workers read each sampled dso's symbols and ask
 * about its locations, so that little naming is left for the end. A dso has one job at a time. The
 * owner calls these, and gets the same names whether or not a job came first.
 */
#pragma once

#include "base/pool.h"
#include "session/answers.h"
#include "session/state.h"

struct dso_state;
struct location_state;

struct names_ahead {
	struct job job; /* `run` is NULL if it was never submitted */
	enum name_detail detail;
	uint32_t new_locations; /* the owner's count, since it last tried to submit the job */

	/* The job's own. */
	uint64_t first_offset;
	bool asks, is_loaded;
	const struct location_state *last_asked; /* the newest that it has dealt with */
	struct answers answers;
};

/*
 * For each location that gets its id. For a dso that is sure to be needed, any offset will do.
 * Without `asks`, as for an object that may yet learn more names, the job only reads the symbols.
 */
void names_ahead_nudge(struct dso_state *dso, struct pool *pool, uint64_t offset,
		       const struct session_options *options, bool asks);
bool names_ahead_is_busy(const struct dso_state *dso, struct pool *pool);
/* Must be called before the dso is freed. */
void names_ahead_wait(struct dso_state *dso, struct pool *pool);
/* The answer that a job has left, if it has the detail. With none, no job need trouble any more. */
const struct answer *names_ahead_take(struct location_state *state, enum name_detail detail);

/* Has the dso's object read what it needs to name `offset`, so that asking again is quick. */
void dso_load(const struct dso *dso, uint64_t offset, enum name_detail detail);
