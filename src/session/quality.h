/* How far a recording can be trusted: what was lost, cut or left without a name. */
#pragma once

#include <limits.h>

#include "base/notes.h"
#include "symbols/object.h"
#include "wire/chain.h"

struct item;
struct session;

/* Counted by the session as items pass. */
struct quality {
	uint64_t samples;
	uint64_t lost_in_rings; /* from PERF_RECORD_LOST: records of any type */
	uint64_t lost_samples; /* from PERF_RECORD_LOST_SAMPLES */
	uint64_t throttles;
	uint64_t malformed; /* records that did not fit their event's layout */
	uint64_t stack_ends[STACK_END_COUNT];

	/* Of earlier generations, whose locations and dsos are gone. */
	uint64_t unnamed;
	struct {
		uint64_t samples;
		struct notes why;
	} worst_unnamed;
	struct {
		uint64_t stacks;
		char name[NAME_MAX + 1];
	} worst_cut; /* the dso that caused the most cuts */
};

MUST_CHECK struct error *quality_count_sample(struct session *session, const struct item *item);

/*
 * Adds a note, with its fix, for each problem so far, and the notes that the recorder
 * stored; none when all is well. Names every sampled location that has no name yet.
 */
MUST_CHECK struct error *quality_describe(struct session *session, struct notes *notes);
/* Only the stages' notes, which a reader of the file could not compute again. */
void quality_describe_stages(struct session *session, struct notes *notes);

/* A few words, such as "stack copy ran out". */
const char *stack_end_name(enum stack_end end);
const char *unresolved_reason_name(enum unresolved_reason reason);
