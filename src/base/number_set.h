/* A sorted set of CPU or task numbers, and its text form "0-3,8". All zeros is the empty set. */
#pragma once

#include "base/output.h"
#include "base/vector.h"

struct number_set {
	VECTOR(int) numbers; /* ascending */
};

#define AUTO_NUMBER_SET CLEANUP(number_set_free)

MUST_CHECK struct error *number_set_add(struct number_set *set, int number);
/* Adds what the text lists, which may be nothing. */
MUST_CHECK struct error *number_set_parse(struct number_set *set, const char *text);
void number_set_remove(struct number_set *set, int number);
/* Where the number is in `numbers`, or -1. */
ptrdiff_t number_set_find(const struct number_set *set, int number);
bool number_set_overlaps(const struct number_set *a, const struct number_set *b);
void number_set_write(const struct number_set *set, struct output *output);
void number_set_free(struct number_set *set);

static inline bool number_set_has(const struct number_set *set, int number)
{
	return number_set_find(set, number) >= 0;
}

/* For a filter, where the empty set stands for every number. */
static inline bool number_set_allows(const struct number_set *set, int number)
{
	return set->numbers.count == 0 || number_set_has(set, number);
}
