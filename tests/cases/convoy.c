/*
 * Three threads queue in lookup for table_lock, which rebuild holds for 10 ms at a time. Nobody
 * waits long for log_lock, and the thread in idle waits on a condition, which is not contention.
 * Prints the milliseconds that lookup spent waiting, by its own clock.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER, log_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t end_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static atomic_bool done;
static atomic_long waited;

static long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000L + t.tv_nsec;
}

FRAME void *lookup(void *unused)
{
	while (!done) {
		long start = now();

		pthread_mutex_lock(&table_lock);
		waited += now() - start;
		pthread_mutex_unlock(&table_lock);
		pthread_mutex_lock(&log_lock);
		pthread_mutex_unlock(&log_lock);
		usleep(1000);
	}
	return unused;
}

FRAME void rebuild(void)
{
	pthread_mutex_lock(&table_lock);
	usleep(10000);
	pthread_mutex_unlock(&table_lock);
	NO_TAIL_CALL();
}

FRAME void *idle(void *unused)
{
	pthread_mutex_lock(&end_lock);
	while (!done)
		pthread_cond_wait(&ended, &end_lock);
	pthread_mutex_unlock(&end_lock);
	return unused;
}

int main(void)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, i < 3 ? lookup : idle, NULL);
	for (int i = 0; i < 40; i++) {
		rebuild();
		usleep(5000);
	}
	pthread_mutex_lock(&end_lock);
	done = 1;
	pthread_cond_signal(&ended);
	pthread_mutex_unlock(&end_lock);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	printf("%.1f\n", waited / 1e6);
}
