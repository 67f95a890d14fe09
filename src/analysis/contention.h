/* Waits for the kernel's locks, from its contention tracepoints. It keeps nothing of a session. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/pairing.h"
#include "base/interner.h"

/* For -e. */
#define CONTENTION_EVENTS "lock:contention_begin,lock:contention_end"

enum contention_group { CONTENTION_BY_CALLER, CONTENTION_BY_THREAD, CONTENTION_BY_ADDRESS };

enum contention_figure {
	CONTENTION_COUNT,
	CONTENTION_TOTAL,
	CONTENTION_MAX,
	CONTENTION_MIN,
	CONTENTION_MEAN,
	CONTENTION_FIGURES,
};

/* Only the members that suit the grouping are set. */
struct contention_row {
	const char *name; /* of the thread; or the first function that is not the lock's own code */
	const char *type; /* such as "rwsem:W" */
	uint64_t address;
	int32_t tid;
	struct distribution waits;
};

/* Start as { .group = ... }. */
struct contention {
	enum contention_group group;
	uint32_t types; /* from contention_types_parse(), or 0 for all */
	VECTOR(struct contention_row) rows;

	VECTOR(struct contention_reader) readers; /* by event */
	struct pairing pairing;
	struct interner keys; /* a row's index is its key's id */
	struct interner names;
	struct id_map name_by_address;
};

/* Takes names such as "spinlock", "rwsem" and "rwsem:R", with commas between. */
MUST_CHECK struct error *contention_types_parse(const char *text, uint32_t *types);
/* It is an error if the recording lacks the events, or the stacks that the grouping needs. */
MUST_CHECK struct error *contention_open(struct contention *contention,
					 const struct recording *recording);
/* Takes any item of the session. */
MUST_CHECK struct error *contention_add(struct contention *contention, struct session *session,
					const struct item *item);
/* After the last item: keeps the rows that have waits, with the largest figure first. */
void contention_sort(struct contention *contention, enum contention_figure figure);
uint64_t contention_figure(const struct contention_row *row, enum contention_figure figure);
void contention_free(struct contention *contention);
