/* A profile's samples by function and by instruction: the input of an annotation. */
#pragma once

#include "analysis/profile.h"

/*
 * The samples of one column that were taken at one instruction. A line of Python or its kin also
 * has those of the native code that it called.
 */
struct hit {
	const struct function *function;
	const struct location *location;
	uint32_t column;
	struct weight weight;
};

struct hot_function {
	const struct function *function;
	const struct hit *hits; /* by offset; an instruction may have several */
	size_t hit_count;
	struct weight weight; /* in the first column */
};

/* Start as { .events = events, .column_count = count }; the events must outlast it. */
struct hot_addresses {
	const uint32_t *events; /* by column: an index in the recording's events */
	uint32_t column_count;
	VECTOR(struct hit) hits;
	VECTOR(struct hot_function) functions; /* hottest first */
};

/* It is to be freed even after an error. */
MUST_CHECK struct error *hot_addresses_build(struct hot_addresses *hot_addresses,
					     const struct profile *profile);
/* NULL if no sample was taken in the function. */
const struct hot_function *hot_addresses_find(const struct hot_addresses *hot_addresses,
					      const struct function *function);
void hot_addresses_free(struct hot_addresses *hot_addresses);
