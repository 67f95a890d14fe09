/* Prints how many allocations a thousand readings take, by standing in front of the allocator. */
#include "../../examples/check.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static volatile long allocations;

void *malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	allocations++;
	return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	allocations++;
	return __libc_realloc(ptr, size);
}

int main(void)
{
	struct tacho_counters_options options = { sizeof(options), TACHO_THIS_PROCESS };
	struct tacho_counters *counters;

	check(tacho_counters_open("{task-clock,page-faults},duration_time,cycles", &options,
				  &counters));
	check(tacho_counters_start(counters));
	long to_open = allocations;
	for (int i = 0; i < 1000; i++)
		check(tacho_counters_read(counters));
	printf("%ld %ld\n", to_open, allocations - to_open);
	tacho_counters_close(counters);
	return 0;
}
