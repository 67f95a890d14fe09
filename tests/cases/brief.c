/*
 * brief MICROSECONDS [alone|then-long]: in_threads() and in_main() each take 0.4 s of CPU time, in
 * pieces of that length. Each piece of the first is a thread named "worker", which spends its first
 * third in parse() and the rest in render(). With "alone", main only waits for each thread; with
 * "then-long", one more thread then runs for_long() for 0.6 s.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "spin.h"

static long piece;

static long cpu_time(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

#define WORK(length)                                                  \
	for (long end = cpu_time(CLOCK_THREAD_CPUTIME_ID) + (length); \
	     cpu_time(CLOCK_THREAD_CPUTIME_ID) < end; spin(10000))

__attribute__((noipa)) static void parse(void)
{
	WORK(piece / 3);
}

__attribute__((noipa)) static void render(void)
{
	WORK(piece - piece / 3);
}

__attribute__((noipa)) static void *in_threads(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	parse();
	render();
	return unused;
}

__attribute__((noipa)) static void in_main(void)
{
	WORK(piece);
}

__attribute__((noipa)) static void *for_long(void *unused)
{
	WORK(600000000);
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	pthread_t thread;

	piece = atol(argv[1]) * 1000;
	for (long done = 0; done < 400000000; done += piece) {
		pthread_create(&thread, NULL, in_threads, NULL);
		if (strcmp(mode, "alone") != 0)
			in_main();
		pthread_join(thread, NULL);
	}
	if (strcmp(mode, "then-long") == 0) {
		pthread_create(&thread, NULL, for_long, NULL);
		pthread_join(thread, NULL);
	}
	printf("%ld\n", cpu_time(CLOCK_PROCESS_CPUTIME_ID));
}
