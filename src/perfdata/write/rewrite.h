/*
 * Writes the records of any readable recording again, as perf.data that perf 6.1 opens. What that
 * version refuses is left out: newer attr fields, branch counters and newer records.
 */
#pragma once

#include "perfdata/write/writer.h"

struct rewrite_options {
	struct writer_options output;
	/*
	 * Samples lose their registers and copies of the stack, and the caller gives their chains.
	 */
	bool unwinds;
	/* Of the hardware. The records must come from a reader that keeps it too. */
	bool keeps_trace;
};

struct rewrite;

/* The recording must outlast the rewrite. */
MUST_CHECK struct error *rewrite_open(const struct recording *recording,
				      const struct rewrite_options *options,
				      struct rewrite **rewrite);
/* Whether the samples of this event need a chain from the caller. */
bool rewrite_wants_chain(const struct rewrite *rewrite, const struct recorded_event *event);
/*
 * Takes each record as a source hands it out, with its event. `chain` is the words that replace the
 * sample's own (wire/chain.h), where they are wanted. A malformed sample is left out.
 */
MUST_CHECK struct error *rewrite_add(struct rewrite *rewrite, const struct record *record,
				     const struct recorded_event *event, struct bytes chain);
MUST_CHECK struct error *rewrite_finish(struct rewrite *rewrite);
void rewrite_close(struct rewrite *rewrite);
DEFINE_CLEANUP(struct rewrite, rewrite_close)
