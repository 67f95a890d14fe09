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

struct series {
	VECTOR(double) values;
};

/* The strings are the caller's. */
struct results {
	char *const *commands;
	size_t command_count;
	bool through_shell;
	VECTOR(struct measure) measures;
	VECTOR(struct series) series; /* by measure and then command */
	size_t rounds; /* the complete ones; a series may hold a value beyond them */
};

static inline struct series *results_series(const struct results *results, size_t command,
					    size_t measure)
{
	return &results->series.items[measure * results->command_count + command];
}

/* A command beside the first. */
struct pairs results_pairs(const struct results *results, size_t command, size_t measure);
/* The measure's index, or -1. */
ptrdiff_t results_find(const struct results *results, const char *name);
MUST_CHECK struct error *results_add_measure(struct results *results, const char *name,
					     const char *unit);
void results_free(struct results *results);

/* There must be a complete round. */
MUST_CHECK struct error *results_write_table(const struct results *results, bool colour,
					     struct output *output);
MUST_CHECK struct error *results_write_json(const struct results *results, struct output *output);
