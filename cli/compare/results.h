/* What compare has measured: for each command and measure, a value from each round. */
#pragma once

#include "base/output.h"
#include "base/vector.h"
#include "cli/compare/statistics.h"

/* The first measures; the events follow. */
enum { MEASURE_WALL_TIME, MEASURE_PEAK_MEMORY, MEASURE_FIRST_EVENT };

struct measure {
	const char *name;
	const char *unit; /* "s", "msec", "B", or an event's own */
	bool missing; /* some run could not measure it, so it is left out */
};

/* The strings are the caller's. */
struct results {
	char *const *commands;
	size_t command_count;
	bool through_shell;
	VECTOR(struct measure) measures;
	double *values; /* results_series() finds them */
	size_t max_rounds;
	size_t rounds; /* the complete ones; a series may hold a value beyond them */
};

/* A value for each round: NAN if the kernel let only a part of that run be counted. */
static inline double *results_series(const struct results *results, size_t command, size_t measure)
{
	return results->values + (measure * results->command_count + command) * results->max_rounds;
}

/* A command beside the first. */
struct pairs results_pairs(const struct results *results, size_t command, size_t measure);
/* Whether some run of the command has no value. */
bool results_are_partial(const struct results *results, size_t command, size_t measure);
/* The measure's index, or -1. */
ptrdiff_t results_find(const struct results *results, const char *name);
/* Makes room for the values, once every measure has been added. */
MUST_CHECK struct error *results_reserve(struct results *results, size_t max_rounds);
void results_free(struct results *results);

/* There must be a complete round. */
MUST_CHECK struct error *results_write_table(const struct results *results, bool colour,
					     struct output *output);
MUST_CHECK struct error *results_write_json(const struct results *results, struct output *output);
