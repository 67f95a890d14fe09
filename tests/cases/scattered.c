/*
 * scattered ROUNDS: nearly every sample has a stack of its own, of 18 calls among left(), middle()
 * and right(). All the time is under wander(), and a quarter of it under rare().
 */
#include <stdlib.h>

#include "spin.h"

enum { DEPTH = 18 };

#define KEPT __attribute__((noipa))

KEPT void left(long path, int depth);
KEPT void middle(long path, int depth);
KEPT void right(long path, int depth);

static inline __attribute__((always_inline)) void descend(long path, int depth)
{
	static void (*const turns[])(long, int) = { left, middle, right };

	if (depth)
		turns[path % 3](path / 3, depth - 1);
	else
		spin(10000);
	NO_TAIL_CALL();
}

void left(long path, int depth)
{
	descend(path, depth);
}

void middle(long path, int depth)
{
	descend(path, depth);
}

void right(long path, int depth)
{
	descend(path, depth);
}

KEPT void rare(void)
{
	descend(random(), DEPTH);
}

KEPT void wander(long rounds)
{
	for (; rounds > 0; rounds--) {
		if (rounds % 4)
			descend(random(), DEPTH);
		else
			rare();
	}
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	wander(argc > 1 ? atol(argv[1]) : 1);
	return 0;
}
