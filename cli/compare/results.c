#include "cli/compare/results.h"

#include "base/text.h"

struct pairs results_pairs(const struct results *results, size_t command, size_t measure)
{
	return (struct pairs){ results_series(results, 0, measure)->values.items,
			       results_series(results, command, measure)->values.items,
			       results->rounds };
}

ptrdiff_t results_find(const struct results *results, const char *name)
{
	vector_each(measure, &results->measures) {
		if (text_equal(measure->name, name))
			return measure - results->measures.items;
	}
	return -1;
}

struct error *results_add_measure(struct results *results, const char *name, const char *unit)
{
	TRY(vector_extend(&results->series,
			  (results->measures.count + 1) * results->command_count));
	return vector_push(&results->measures, (struct measure){ name, unit });
}

void results_free(struct results *results)
{
	vector_each(series, &results->series)
		vector_free(&series->values);
	vector_free(&results->series);
	vector_free(&results->measures);
}
