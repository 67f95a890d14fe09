/*
 * short_of_memory PART [FILE]: uses one part of the library again and again, failing its first
 * allocation, then its second, and so on. Prints what came of the rounds, and what they leaked.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "../../examples/check.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's own names */
void *__libc_realloc(void *memory, size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static long until_failure, blocks;
static const char *path;

static bool fails(void)
{
	if (__atomic_sub_fetch(&until_failure, 1, __ATOMIC_RELAXED) != 0)
		return false;
	errno = ENOMEM;
	return true;
}

static void *counted(void *block)
{
	__atomic_add_fetch(&blocks, block != NULL, __ATOMIC_RELAXED);
	return block;
}

void *malloc(size_t size)
{
	return fails() ? NULL : counted(__libc_realloc(NULL, size));
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : counted(__libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
	if (!ptr)
		return malloc(size);
	return fails() ? NULL : __libc_realloc(ptr, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	*memptr = fails() ? NULL : counted(__libc_memalign(alignment, size));
	return *memptr ? 0 : ENOMEM;
}

void free(void *ptr)
{
	__atomic_sub_fetch(&blocks, ptr != NULL, __ATOMIC_RELAXED);
	__libc_free(ptr);
}

static struct tacho_error *use_counters(void)
{
	struct tacho_counters_options options = { sizeof(options), TACHO_THIS_PROCESS };
	struct tacho_counters *counters;
	struct tacho_error *error =
		tacho_counters_open("{task-clock,faults},duration_time", &options, &counters);

	error = error ? error : tacho_counters_start(counters);
	error = error ? error : tacho_counters_stop(counters);
	tacho_counters_close(counters);
	return error;
}

static struct tacho_error *use_regions(void)
{
	struct tacho_regions *regions;
	const char *table;
	struct tacho_error *error = tacho_regions_open("task-clock", &regions);

	error = error ? error : tacho_regions_begin(regions, "part");
	error = error ? error : tacho_regions_end(regions, "part");
	error = error ? error : tacho_regions_summarize(regions, &table);
	if (!error && !(strstr(table, "task-clock") && strstr(table, "part")))
		exit(3);
	tacho_regions_close(regions);
	return error;
}

static struct tacho_error *exhaust(struct tacho_samples *samples)
{
	const struct tacho_sample *sample;
	struct tacho_error *error = NULL;

	while (!error && !tacho_samples_ended(samples))
		error = tacho_samples_next(samples, &sample);
	return error;
}

static struct tacho_error *use_file(void)
{
	struct tacho_samples *samples;
	struct tacho_error *error = tacho_samples_open(path, NULL, &samples);

	error = error ? error : exhaust(samples);
	tacho_samples_close(samples);
	return error;
}

static struct tacho_error *use_sampler(void)
{
	struct tacho_sampler *sampler;
	struct tacho_error *error = tacho_sampler_open("faults:u", NULL, &sampler);

	error = error ? error : tacho_sampler_stop(sampler);
	error = error ? error : exhaust(tacho_sampler_samples(sampler));
	tacho_sampler_close(sampler);
	return error;
}

static int descriptors_open(void)
{
	int count = 0;

	for (int descriptor = 0; descriptor < 64; descriptor++)
		count += fcntl(descriptor, F_GETFD) >= 0;
	return count;
}

static void fail_each_allocation(struct tacho_error *(*use)(void))
{
	long refused = 0, misnamed = 0;

	/* What the C library allocates once and keeps is no leak. */
	check(use());
	long blocks_before = blocks;
	int descriptors_before = descriptors_open();
	for (long round = 1; until_failure <= 0; round++) {
		until_failure = round;
		struct tacho_error *error = use();

		refused += error != NULL;
		if (error && tacho_error_cause(error) != TACHO_NO_MEMORY) {
			misnamed++;
			fprintf(stderr, "%ld: %s\n", round, tacho_error_message(error));
		}
		tacho_error_free(error);
	}
	until_failure = 0;
	printf("%ld %ld %ld %d\n", refused, misnamed, blocks - blocks_before,
	       descriptors_open() - descriptors_before);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		struct tacho_error *(*use)(void);
	} parts[] = { { "counters", use_counters },
		      { "regions", use_regions },
		      { "file", use_file },
		      { "sampler", use_sampler } };

	for (size_t i = 0; argc > 1 && i < sizeof(parts) / sizeof(parts[0]); i++) {
		path = argv[2];
		if (strcmp(argv[1], parts[i].name) == 0)
			fail_each_allocation(parts[i].use);
	}
	return 0;
}
