/*
 * stolen SECONDS [FRAMES]: reads the clock without pause, under 40 frames of FRAME_SIZE bytes
 * unless FRAMES says otherwise, and prints the share of its time that passed in gaps: what
 * interrupts and other tasks took from it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef FRAME_SIZE
#define FRAME_SIZE 1024
#endif

enum { FRAMES = 40 };

#define SHORTEST_GAP 1e-6

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double watch(double seconds)
{
	double start = now(), last = start, stolen = 0;

	while (last - start < seconds) {
		double time = now();

		stolen += time - last > SHORTEST_GAP ? time - last : 0;
		last = time;
	}
	return stolen / (last - start);
}

static __attribute__((noinline)) double descend(int frames, double seconds)
{
	volatile char room[FRAME_SIZE] = { 0 };
	double share = frames ? descend(frames - 1, seconds) : watch(seconds);

	return share + room[0];
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	printf("%f\n",
	       descend(argc > 2 ? (int)strtol(argv[2], NULL, 10) : FRAMES, strtod(argv[1], NULL)));
	return 0;
}
