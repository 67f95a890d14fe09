/* Samples summed by event, task and stack. Every view is a query over these weighted stacks. */
#pragma once

#include "base/trie.h"
#include "session/symbolize.h"

struct weight {
	uint64_t samples;
	uint64_t period;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

/* Each decay drops one sample in this many, with its part of the period. */
#define DECAY 8

/* `phase`, below DECAY, is added before rounding down. */
static inline struct weight weight_decay(struct weight weight, uint64_t phase)
{
	uint64_t kept = (weight.samples * (DECAY - 1) + phase) / DECAY;

	if (kept == 0)
		return (struct weight){ 0 };
	return (struct weight){ kept,
				(uint64_t)((__uint128_t)weight.period * kept / weight.samples) };
}

struct profile_row {
	uint32_t event; /* an index in the recording's events */
	uint32_t task;
	uint32_t location; /* of the ip */
	uint32_t stack; /* a node of `stacks` */
	uint32_t detail; /* whatever else the view keeps apart, as an id of its own: a CPU, a time
			    slice */
	uint16_t cpu_mode; /* PERF_RECORD_MISC_USER or a sibling */
	struct weight weight;
};

/* Start as { .session = session }. */
struct profile {
	struct session *session;
	struct trie stacks; /* of location ids, outermost first */
	VECTOR(struct profile_row) rows; /* in order of first sight */
	VECTOR(struct weight) totals; /* by event, up to the last that has a sample */
	/*
	 * Lets samples wait, and be counted on any thread of the session: see profile_flush(). It
	 * must then be freed before the session is closed.
	 */
	bool is_batched;
	struct profile_index *index;
};

/* Starts a batched profile of a whole session, whose locations are named meanwhile. */
void profile_begin(struct profile *profile, struct session *session, bool with_inlines);
/* Adds the session's current sample. */
MUST_CHECK struct error *profile_add(struct profile *profile, const struct item *item,
				     uint32_t detail);
/* Counts the samples that wait. A batched profile needs this before any use of its stacks or rows.
 */
MUST_CHECK struct error *profile_flush(struct profile *profile);
/*
 * Adds what is left of another profile of the session after one decay. Rounding favours no row
 * if `round` differs each time. The stacks of rows that lose their last sample are left behind.
 */
MUST_CHECK struct error *profile_add_decayed(struct profile *profile, const struct profile *old,
					     uint64_t round);
/* Frees what only profile_add() needs, which must not be called again. */
void profile_seal(struct profile *profile);
/* No later sample joins a row that exists. It keeps the index small if details never come back. */
void profile_close_rows(struct profile *profile);
void profile_free(struct profile *profile);

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
