/* --fail-above: limits on how much more than the first command any other may cost. */
#pragma once

#include "base/notes.h"
#include "cli/compare/results.h"

struct gate {
	char *measure;
	double percent;
};

struct gates {
	VECTOR(struct gate) list;
};

/* The option's parser, for a field that is a struct gates. */
MUST_CHECK struct error *gates_parse(void *field, const char *text);
/* Refuses a gate on a measure that does not exist, or is missing. */
MUST_CHECK struct error *gates_check(const struct gates *gates, const struct results *results);
/* The error lists the regressions. Those that the runs leave in doubt get a note. */
MUST_CHECK struct error *gates_apply(const struct gates *gates, const struct results *results,
				     struct notes *notes);
void gates_free(struct gates *gates);
