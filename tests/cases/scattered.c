/*
 * scattered ROUNDS: nearly every sample has a stack of its own, 20 calls of left() and right()
 * deep. A quarter of the time is under rare().
 */
#include <stdlib.h>

#include "spin.h"

enum { DEPTH = 20 };

static void (*const turns[2])(unsigned long path, int depth);

static inline void descend(unsigned long path, int depth)
{
	if (depth)
		turns[path & 1](path >> 1, depth - 1);
	else
		spin(10000);
	NO_TAIL_CALL();
}

FRAME void left(unsigned long path, int depth)
{
	descend(path, depth);
}

FRAME void right(unsigned long path, int depth)
{
	descend(~path, depth);
}

static void (*const turns[2])(unsigned long path, int depth) = { left, right };

FRAME void rare(unsigned long path)
{
	descend(path, DEPTH);
}

int main(int argc, char **argv)
{
	for (long round = argc > 1 ? atol(argv[1]) : 1; round > 0; round--) {
		if (round % 4)
			descend((unsigned long)random(), DEPTH);
		else
			rare((unsigned long)random());
	}
}
