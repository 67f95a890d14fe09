/*
 * What the slow calls of a function did that the others did not: for each cause, the time in the
 * slow calls less what as many other calls spend on it. Its memory does not grow with the calls.
 */
#pragma once

#include "base/vector.h"

enum {
	CALL_MAX_CAUSES = 16,
	MAX_SLOW_CALLS = 10000, /* the top 1% of more than a million calls is cut to this */
};

/* Where one call's time went. All zeros is empty. */
struct call_causes {
	uint32_t ids[CALL_MAX_CAUSES]; /* the caller's, and dense */
	uint64_t times[CALL_MAX_CAUSES]; /* 0 in a free slot */
};

/* When the slots are full, the smallest cause gives way to a greater one. */
void call_causes_add(struct call_causes *causes, uint32_t id, uint64_t time);

struct slow_cause {
	uint32_t id;
	uint64_t in_all, in_slow;
	uint64_t excess;
};

/* Start as { .threshold = ... }. */
struct slow_calls {
	uint64_t threshold; /* a slow call is longer than this; with 0, it is among the top 1% */
	uint64_t count, slow_count;
	uint64_t shortest; /* of the slow calls */
	/* By id. After slow_calls_conclude(), only those with an excess, the largest first. */
	VECTOR(struct slow_cause) causes;
	VECTOR(struct kept_call) longest; /* a heap, with the shortest first */
};

MUST_CHECK struct error *slow_calls_add(struct slow_calls *slow, uint64_t duration,
					const struct call_causes *causes);
void slow_calls_conclude(struct slow_calls *slow);
void slow_calls_free(struct slow_calls *slow);
