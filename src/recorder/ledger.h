/*
 * Which threads exist and what they have mapped, as of the last record seen: all that a file which
 * begins now must say first, to stand alone. /proc cannot tell that, for it is ahead of the
 * records. Memory follows the living tasks. One thread.
 */
#pragma once

#include "base/interner.h"
#include "wire/recording.h"

/* All zeros is an empty ledger. */
struct ledger {
	struct id_map process_by_pid;
	VECTOR(struct ledger_process) processes;
	uint64_t time; /* of the last record */
	struct interner paths;
	struct output kernel; /* the records that describe no process, as they came */
};

/* Takes any record that is not a sample. */
MUST_CHECK struct error *ledger_add(struct ledger *ledger, const struct record *record,
				    uint64_t time);
/* Appends records that describe it all, with the trailer of `attr`. */
MUST_CHECK struct error *ledger_replay(const struct ledger *ledger, const struct event_attr *attr,
				       struct output *output);
/* Gives `into` the command line of each living process, out of all that `from` knows. */
MUST_CHECK struct error *ledger_copy_commands(const struct ledger *ledger,
					      const struct recording *from, struct recording *into);
void ledger_free(struct ledger *ledger);
