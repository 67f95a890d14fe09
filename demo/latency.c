/*
 * latency [COUNT]: makes a log of request latencies, reads it back and prints its percentiles.
 *
 * It is far slower than it should be, for a reason that has slowed real programs. Profile it.
 */
#include <stdio.h>
#include <stdlib.h>

/* Keeps each stage a function of its own, as it would be in a larger program. */
#define STAGE static __attribute__((noinline))

enum { DEFAULT_COUNT = 120000, LONGEST_LINE = 8 };

STAGE void write_log(char *log, size_t count)
{
	unsigned state = 1;

	for (size_t i = 0; i < count; i++) {
		state = state * 1664525 + 1013904223;
		log += snprintf(log, LONGEST_LINE + 1, "%u\n", 90000000 / (100 + (state >> 18)));
	}
}

STAGE size_t parse_log(const char *log, long *latencies)
{
	size_t count = 0;
	int length;

	while (sscanf(log, "%ld%n", &latencies[count], &length) == 1) {
		log += length;
		count++;
	}
	return count;
}

static int compare_latencies(const void *left, const void *right)
{
	long a = *(const long *)left, b = *(const long *)right;

	return (a > b) - (a < b);
}

STAGE void print_percentiles(long *latencies, size_t count)
{
	qsort(latencies, count, sizeof(*latencies), compare_latencies);
	printf("%zu requests: median %ld us, 99th percentile %ld us\n", count, latencies[count / 2],
	       latencies[count * 99 / 100]);
}

int main(int argc, char **argv)
{
	size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : DEFAULT_COUNT;
	char *log = calloc(count + 1, LONGEST_LINE);
	long *latencies = calloc(count + 1, sizeof(*latencies));
	int status = EXIT_FAILURE;

	if (count > 0 && count + 1 > count && log && latencies) {
		write_log(log, count);
		print_percentiles(latencies, parse_log(log, latencies));
		status = EXIT_SUCCESS;
	} else {
		fputs("usage: latency [COUNT], a positive number that fits in memory\n", stderr);
	}
	free(latencies);
	free(log);
	return status;
}
