/* lockstep NANOSECONDS: for 1 s of CPU time, first() takes a quarter of each such period. */
#include <stdlib.h>
#include <time.h>

#include "spin.h"

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

__attribute__((noipa)) static void first(long end)
{
	while (now() < end)
		spin(2000);
}

__attribute__((noipa)) static void second(long end)
{
	while (now() < end)
		spin(2000);
}

int main(int argc, char **argv)
{
	long period = argc > 1 ? atol(argv[1]) : 1000000;

	for (long start = now(), time = start; time < start + 1000000000; time += period) {
		first(time + period / 4);
		second(time + period);
	}
}
