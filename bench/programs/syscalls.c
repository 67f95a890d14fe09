/*
 * syscalls COUNT PAUSE: makes that many of the cheapest system call, with that many rounds of an
 * empty loop after each, and prints the seconds it took.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct timespec start, end;

	if (argc != 3)
		return 1;

	long rounds = strtol(argv[2], NULL, 10);

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		getppid();
		for (long round = 0; round < rounds; round++)
			__asm__ volatile("");
	}
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%f\n",
	       (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9);
	return 0;
}
