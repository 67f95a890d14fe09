/*
 * Tells which threads have inherited a root thread's events, by two inherited dummies that bracket
 * them. The first is opened before the events and reports each thread that its carrier creates: a
 * thread that it never reports has none of them. The second is opened after the events and reports
 * its carrier's own context switches: a thread that it reports has them all.
 */
#pragma once

#include "base/error.h"

enum testimony { TESTIMONY_FORKED, TESTIMONY_INHERITED, TESTIMONY_KINDS };

typedef struct error *testimony_visitor(void *context, int tid, uint32_t root,
					enum testimony testimony);

struct witness;

MUST_CHECK struct error *witness_new(struct witness **witness);
/* Opens the dummy that gives this testimony. `root` is the caller's dense number for the thread. */
MUST_CHECK struct error *witness_mark(struct witness *witness, uint32_t root, int tid,
				      enum testimony testimony);
/* Closes the root's dummies. What they have reported may still be heard. */
void witness_forget(struct witness *witness, uint32_t root);
/* Visits what has been reported since the last call. Clears `complete` if a fork may be missing. */
MUST_CHECK struct error *witness_hear(struct witness *witness, testimony_visitor *visit,
				      void *context, bool *complete);
/* Accepts NULL. */
void witness_free(struct witness *witness);

/*
 * The cheaper kind, for the many threads that sleep through an attach: one descriptor that tells
 * whether a thread has run since it was opened. It is -1 if it cannot be had, and then says yes.
 */
int sentinel_open(int tid);
bool sentinel_has_run(int sentinel);
void sentinel_close(int *sentinel);
