/* usage: wander DEPTH THOUSANDS: that many random walks down calls, so that few stacks repeat. */
#include <stdint.h>
#include <stdlib.h>

enum { FUNCTIONS = 256, CALLEES = 4, SPINS = 2000 };

typedef void step(int depth, uint64_t choices);
static step *const steps[FUNCTIONS];
static volatile int sink;

#define DEFINE(n)                                                                   \
	__attribute__((noinline)) static void step_##n(int depth, uint64_t choices) \
	{                                                                           \
		if (depth > 0)                                                      \
			steps[(0x##n * 37 + choices % CALLEES * 59) % FUNCTIONS](   \
				depth - 1, choices / CALLEES);                      \
		for (int i = depth > 0 ? SPINS - 1 : 0; i < SPINS; i++)             \
			sink = i;                                                   \
	}
#define LIST(n) step_##n,
#define FOUR(F, a, b, c, d) F(a) F(b) F(c) F(d)
#define ROW(F, h)                       \
	FOUR(F, h##0, h##1, h##2, h##3) \
	FOUR(F, h##4, h##5, h##6, h##7) \
	FOUR(F, h##8, h##9, h##a, h##b) FOUR(F, h##c, h##d, h##e, h##f)
#define ROWS(F, a, b, c, d) ROW(F, a) ROW(F, b) ROW(F, c) ROW(F, d)
#define ALL(F) ROWS(F, 0, 1, 2, 3) ROWS(F, 4, 5, 6, 7) ROWS(F, 8, 9, a, b) ROWS(F, c, d, e, f)

ALL(DEFINE)
static step *const steps[FUNCTIONS] = { ALL(LIST) };

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	int depth = (int)strtol(argv[1], NULL, 10);
	for (long left = 1000 * strtol(argv[2], NULL, 10); left > 0; left--)
		steps[0](depth, (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48());
	return 0;
}
