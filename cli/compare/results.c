#include "cli/compare/results.h"

#include <math.h>
#include <sys/mman.h>

#include "base/text.h"

struct pairs results_pairs(const struct results *results, size_t command, size_t measure)
{
	return (struct pairs){ results_series(results, 0, measure),
			       results_series(results, command, measure), results->rounds };
}

bool results_are_partial(const struct results *results, size_t command, size_t measure)
{
	const double *series = results_series(results, command, measure);

	for (size_t round = 0; round < results->rounds; round++) {
		if (isnan(series[round]))
			return true;
	}
	return false;
}

ptrdiff_t results_find(const struct results *results, const char *name)
{
	vector_each(measure, &results->measures) {
		if (text_equal(measure->name, name))
			return measure - results->measures.items;
	}
	return -1;
}

static size_t values_size(const struct results *results)
{
	return results->measures.count * results->command_count * results->max_rounds *
	       sizeof(*results->values);
}

/* The kernel counts what a fork holds before its exec in the command's peak, so it gets none. */
struct error *results_reserve(struct results *results, size_t max_rounds)
{
	results->max_rounds = max_rounds;
	void *values = mmap(NULL, values_size(results), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (values == MAP_FAILED)
		return error_no_memory();
	results->values = values;
	madvise(values, values_size(results), MADV_DONTFORK);
	return NULL;
}

void results_free(struct results *results)
{
	if (results->values)
		munmap(results->values, values_size(results));
	vector_free(&results->measures);
}
