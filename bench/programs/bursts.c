/*
 * bursts THREADS FRAMES: starts that many threads, each under so many frames of FRAME_SIZE bytes,
 * and prints a line. For each line of input, which gives microseconds, the threads take turns until
 * each has run that long, and it prints a line again.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#ifndef FRAME_SIZE
#define FRAME_SIZE 256
#endif

enum { ROUNDS_A_TURN = 100000 };

static pthread_barrier_t begun, ended;
static long frames, length;

static long cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static __attribute__((noinline)) void burst_run(void)
{
	pthread_barrier_wait(&begun);
	for (long end = cpu_time() + length; cpu_time() < end; sched_yield()) {
		for (long round = 0; round < ROUNDS_A_TURN; round++)
			__asm__ volatile("");
	}
	pthread_barrier_wait(&ended);
}

static __attribute__((noinline)) char descend(long left)
{
	volatile char room[FRAME_SIZE];

	room[0] = 0;
	if (left)
		descend(left - 1);
	else
		burst_run();
	return room[0];
}

static void *work(void *unused)
{
	while (!descend(frames))
		continue;
	return unused;
}

int main(int argc, char **argv)
{
	unsigned threads = argc == 3 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
	pthread_t thread;
	char line[32];

	if (!threads)
		return 2;
	frames = strtol(argv[2], NULL, 10);
	pthread_barrier_init(&begun, NULL, threads + 1);
	pthread_barrier_init(&ended, NULL, threads + 1);
	while (threads--) {
		if (pthread_create(&thread, NULL, work, NULL) != 0)
			return 1;
	}
	while (dprintf(STDOUT_FILENO, "ready\n") > 0 && fgets(line, sizeof(line), stdin)) {
		length = strtol(line, NULL, 10);
		pthread_barrier_wait(&begun);
		pthread_barrier_wait(&ended);
	}
	return 0;
}
