/*
 * tall DEPTH [swap|secret|nap]: all the time is in bottom(), under DEPTH frames of FRAME_SIZE bytes
 * that keep no frame pointer. With "swap", left() and right() take turns at the root every few
 * microseconds, and each has a leaf of its own. With "secret", its owner may not read its memory.
 * With "nap", it comes up from the bottom now and then, and sleeps.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "spin.h"

#ifndef FRAME_SIZE
#define FRAME_SIZE 2048
#endif

#define KEPT __attribute__((noipa))

KEPT void bottom(void)
{
	spin(600 * MILLION);
}

KEPT void brief_bottom(void)
{
	spin(MILLION);
}

KEPT void left_leaf(void)
{
	spin(10000);
}

KEPT void right_leaf(void)
{
	spin(10001);
}

KEPT void descend(int depth, void (*leaf)(void))
{
	char room[FRAME_SIZE];

	room[0] = (char)depth;
	__asm__ volatile("" : : "r"(room) : "memory");
	if (depth > 1)
		descend(depth - 1, leaf);
	else
		leaf();
	NO_TAIL_CALL();
}

KEPT void left(int depth)
{
	descend(depth, left_leaf);
	NO_TAIL_CALL();
}

KEPT void right(int depth)
{
	descend(depth, right_leaf);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	int depth = atoi(argv[1]);

	if (strcmp(mode, "secret") == 0)
		prctl(PR_SET_DUMPABLE, 0);
	for (int i = 0; strcmp(mode, "nap") == 0 && i < 200; i++) {
		descend(depth, brief_bottom);
		usleep(100);
	}
	if (strcmp(mode, "swap") != 0 && strcmp(mode, "nap") != 0)
		descend(depth, bottom);
	for (unsigned long i = 0; strcmp(mode, "swap") == 0 && i < MILLION / 20; i++) {
		left(depth);
		right(depth);
	}
	return 0;
}
