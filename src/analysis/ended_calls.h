/*
 * The latest calls of a function. The off-CPU stage gives a wait some time after it has ended, so a
 * call's causes are not complete when it returns. All zeros is empty.
 */
#pragma once

#include "analysis/slow_calls.h"
#include "base/id_map.h"

enum { MAX_ENDED_CALLS = 32768 };

struct ended_call {
	int32_t tid;
	uint64_t start, end;
	uint64_t previous; /* the number of its thread's call before it, or 0 */
	struct call_causes causes;
};

struct ended_calls {
	VECTOR(struct ended_call) ring;
	uint64_t count; /* of all so far, which are numbered from 1 */
	uint64_t passed_until; /* the end of the last call that has left the ring */
	struct id_map latest_by_tid; /* indexes in the ring */
};

/* Calls come in the order of their ends. The oldest goes on to `slow` when the ring is full. */
MUST_CHECK struct error *ended_calls_add(struct ended_calls *calls, struct ended_call call,
					 struct slow_calls *slow);
/* The thread's latest call that overlaps the time from `start` to `end`, or NULL. */
struct ended_call *ended_calls_find(struct ended_calls *calls, int32_t tid, uint64_t start,
				    uint64_t end);
/* After the last call: passes on the rest. */
MUST_CHECK struct error *ended_calls_finish(struct ended_calls *calls, struct slow_calls *slow);
void ended_calls_free(struct ended_calls *calls);
