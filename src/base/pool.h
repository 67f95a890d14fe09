/*
 * Worker threads that run jobs in the order given. One thread, the owner, submits and waits; while
 * it waits it runs jobs too, so a pool of one thread starts none and needs no second code path.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"

/* Embedded in the caller's own struct, which must last until pool_wait() has returned for it. */
struct job {
	/* `worker` is below pool_size(), and no two jobs run with the same one at once. */
	void (*run)(struct job *job, unsigned worker);
	struct job *next;
	bool done, is_aside;
};

enum { POOL_MAX_THREADS = 64 };

struct pool;

/*
 * `threads` includes the owner; 0 means one for each usable CPU. Fewer start if the system refuses.
 */
MUST_CHECK struct error *pool_open(unsigned threads, struct pool **pool);
unsigned pool_size(const struct pool *pool);
void pool_submit(struct pool *pool, struct job *job);
/*
 * For a long job that must not hold the owner up. If there are other threads, the owner runs it
 * only while it waits for such a job.
 */
void pool_submit_aside(struct pool *pool, struct job *job);
void pool_wait(struct pool *pool, struct job *job);
/* Whether pool_wait() would return at once. */
bool pool_has_run(struct pool *pool, const struct job *job);
/* Calls run(context, i) for each i below count, on all threads. Gives the error of the lowest i. */
MUST_CHECK struct error *pool_for_each(struct pool *pool, size_t count,
				       struct error *(*run)(void *context, size_t index),
				       void *context);
/* Every job must have been waited for. */
void pool_close(struct pool *pool);
DEFINE_CLEANUP(struct pool, pool_close)

/* pthread_create() with all signals blocked, so that they keep going to the host's own threads. */
MUST_CHECK struct error *thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
