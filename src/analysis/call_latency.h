/*
 * The durations of functions' outermost calls, or of the spans between two events, and the causes
 * of the slow ones. It keeps nothing of a session, so it outlives a generation.
 */
#pragma once

#include "analysis/code_origin.h"
#include "analysis/distribution.h"
#include "analysis/ended_calls.h"
#include "analysis/pairing.h"
#include "base/interner.h"
#include "wire/tracepoint.h"

enum call_state { CALL_RUNNING, CALL_BLOCKED, CALL_RUNNABLE };

/* One of the two events, with those of its fields that pair it with the other. */
struct call_edge {
	uint32_t event; /* its index in the recording */
	struct tracepoint tracepoint;
	const struct tracepoint_field *key, *sp, *caller, *stack_top;
};

struct timed_function {
	/* The caller sets these and the edges' events. */
	const char *name;
	bool is_pair; /* the events are no function's entry and return */
	const char *key; /* of a pair: the field that pairs it, across threads; or NULL */
	struct call_edge begin, end;

	bool is_go, loops_to_entry;
	struct pairing pairing;
	uint64_t abandoned; /* calls that were left without a return */
	struct distribution durations;
	struct ended_calls ended;
	uint64_t late_waits; /* that came after their call, if they had one, had left `ended` */
	struct slow_calls slow;
};

/* Start with `functions` and `threshold`. */
struct call_latency {
	VECTOR(struct timed_function) functions;
	uint64_t threshold; /* as in struct slow_calls */
	bool has_causes; /* the recording has CPU samples or waits */
	struct interner causes; /* a byte for the enum call_state, and then the name */

	/* By tid, the index of the goroutine that last entered a timed function there. */
	struct id_map goroutine_by_tid;
	VECTOR(uint64_t) goroutines;
	VECTOR(enum code_origin) origins;
	VECTOR(const struct function *) frames;
};

MUST_CHECK struct error *call_latency_open(struct call_latency *latency,
					   const struct recording *recording);
MUST_CHECK struct error *call_latency_add(struct call_latency *latency, struct session *session,
					  const struct item *item);
/* After the last item. */
MUST_CHECK struct error *call_latency_conclude(struct call_latency *latency, struct notes *notes);
const char *call_cause_name(const struct call_latency *latency, uint32_t id,
			    enum call_state *state);
void call_latency_free(struct call_latency *latency);
