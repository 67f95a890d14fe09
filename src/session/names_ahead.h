/*
 * While the samples are still being read, idle workers read each sampled dso's symbols and ask
 * about its locations, so that little naming is left for the end. A dso has one job at a time. The
 * owner calls these, and gets the same names whether or not a job came first.
 */
#pragma once

#include "base/pool.h"
#include "session/state.h"

struct answer;
struct dso_state;
struct location_state;
struct pipeline;

/*
 * Says that every location will be named, and in what detail. Otherwise the jobs ask only about
 * dsos that the owner has asked about, and no more deeply.
 */
void names_ahead_expect(struct session *session, enum name_detail detail);
/* For each location that gets its id. For a dso that is sure to be needed, any offset will do. */
void names_ahead_nudge(struct pipeline *pipeline, struct dso_state *dso, uint64_t offset);
bool names_ahead_is_busy(const struct dso_state *dso, struct pool *pool);
void names_ahead_wait(struct dso_state *dso, struct pool *pool);
/* Must be called before the dso is freed. */
void names_ahead_close(struct dso_state *dso, struct pool *pool);
/* The answer that a job has left, if it has the detail. With none, no job need trouble any more. */
const struct answer *names_ahead_take(struct location_state *state, enum name_detail detail);

/* Has the dso's object read what it needs to name `offset`, so that asking again is quick. */
void dso_load(const struct dso *dso, uint64_t offset, enum name_detail detail);
