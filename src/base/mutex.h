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
