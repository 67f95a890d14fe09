/*
 * Which threads exist and what they have mapped, as of the last record seen: all that a file which
 * begins now must say first, to stand alone. /proc cannot tell that, for it is ahead of the
 * records. Memory follows the living tasks. One thread.
 */
#pragma once

#include "base/interner.h"
#include "wire/recording.h"

/* All zeros is an empty table. */
struct task_table {
	struct id_map process_by_pid;
	VECTOR(struct known_process) processes;
	uint64_t time; /* of the last record */
	struct interner paths;
	struct output kernel; /* the records that describe no process, as they came */
};

/* Takes any record that is not a sample. */
MUST_CHECK struct error *task_table_add(struct task_table *table, const struct record *record,
					uint64_t time);
/* Appends records that describe it all, with the trailer of `attr`. */
MUST_CHECK struct error *task_table_replay(const struct task_table *table,
					   const struct event_attr *attr, struct output *output);
/* Gives `into` the command line of each living process, out of all that `from` knows. */
MUST_CHECK struct error *task_table_copy_commands(const struct task_table *table,
						  const struct recording *from,
						  struct recording *into);
void task_table_free(struct task_table *table);
