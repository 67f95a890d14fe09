/* brood MICROSECONDS: for ever, forks children that spin for so long, a few milliseconds apart. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Each child mostly sleeps, so that many can live at once. */
FRAME void live(long length)
{
	for (long end = microseconds() + length; microseconds() < end; usleep(length / 8))
		spin(200000);
}

int main(int argc, char **argv)
{
	if (argc < 2 || signal(SIGCHLD, SIG_IGN) == SIG_ERR || puts("") < 0 || fflush(stdout))
		return 1;
	while (usleep(2000) == 0) {
		if (fork() == 0) {
			live(atol(argv[1]));
			_exit(0);
		}
	}
	return 1;
}
