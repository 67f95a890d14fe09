/*
 * Finds the overloads of a C++ function among many mangled names, and demangles only a few of them.
 * All zeros is empty. One thread.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"

struct overloads {
	VECTOR(struct overload_name) names;
	uint64_t seed;
	/* The first search makes these. */
	VECTOR(uint32_t) buckets; /* the last name of each, plus one */
	VECTOR(struct overload_group) groups; /* only those that were searched */
	struct id_map group_by_stem;
};

/* What the names have under the name of one function. */
struct namesakes {
	bool has_same; /* the function itself, or a clone of it */
	bool has_other; /* one with other parameters or qualifiers */
};

/* The name must outlast the index. */
MUST_CHECK struct error *overloads_add(struct overloads *overloads, const char *name);
/* After the last overloads_add(). */
struct namesakes overloads_find(struct overloads *overloads, const char *name);
void overloads_free(struct overloads *overloads);
