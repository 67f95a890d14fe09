#pragma once

#include <pthread.h>

#include "base/clock.h"

/*
 * For a lock that busy threads hold for a few microseconds at a time. Going to sleep and being
 * woken takes far longer than that, above all in a virtual machine, so it tries for a while first.
 */
static inline void mutex_lock_briefly(pthread_mutex_t *mutex)
{
	enum { PATIENCE = 10 * MICROSECOND };

	for (uint64_t start = 0; pthread_mutex_trylock(mutex) != 0;) {
		start = start ?: clock_now();
		if (clock_now() - start > PATIENCE) {
			pthread_mutex_lock(mutex);
			return;
		}
	}
}

static inline pthread_mutex_t *mutex_hold(pthread_mutex_t *mutex)
{
	mutex_lock_briefly(mutex);
	return mutex;
}

static inline void mutex_let_go(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds such a lock to the end of the block, in a variable of that name. */
#define HOLDING(mutex, name) CLEANUP(mutex_let_go) UNUSED pthread_mutex_t *name = mutex_hold(mutex)
