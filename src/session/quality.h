/* How far a recording can be trusted: what was lost, cut or left without a name. */
#pragma once

#include "base/notes.h"
#include "symbols/object.h"
#include "wire/chain.h"

struct item;
struct location;
struct dso;
struct session;

/* Counted by the session as items pass. */
struct quality {
	uint64_t samples;
	uint64_t lost_in_rings; /* from PERF_RECORD_LOST: records of any type */
	uint64_t lost_samples; /* from PERF_RECORD_LOST_SAMPLES */
	uint64_t throttles;
	uint64_t malformed; /* records that did not fit their event's layout */
	uint64_t stack_ends[STACK_END_COUNT];
};

/* What one sample adds to those counts. It lasts as long as the session. */
struct sample_quality {
	const struct location *location;
	enum stack_end end;
	const struct dso *cut_in; /* if the cut is for want of its rules; else NULL */
};

struct sample_quality sample_quality_of(const struct item *sample);
MUST_CHECK struct error *quality_add(struct session *session, const struct sample_quality *sample);
MUST_CHECK struct error *quality_count_sample(struct session *session, const struct item *item);

/*
 * Adds a note, with its fix, for each thing that is amiss so far, and the notes that the recorder
 * stored; none when all is well. Names every sampled location that has no name yet.
 */
MUST_CHECK struct error *quality_describe(struct session *session, struct notes *notes);

/* A few words, such as "stack copy ran out". */
const char *stack_end_name(enum stack_end end);
const char *unresolved_reason_name(enum unresolved_reason gap);
