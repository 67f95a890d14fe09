/*
 * Tells which threads have inherited a root thread's events, by two inherited dummies that bracket
 * them. The first is opened before the events and reports each thread that its carrier creates: a
 * thread that it never reports has none of them. The second is opened after the events and reports
 * its carrier's own context switches: a thread that it reports has them all.
 */
#pragma once

#include "base/error.h"

enum inherit_state { INHERIT_STATE_FORKED, INHERIT_STATE_INHERITED, INHERIT_STATE_KINDS };

typedef struct error *inherit_state_visitor(void *context, int tid, uint32_t root,
					    enum inherit_state inherit_state);

struct inherit_probe;

MUST_CHECK struct error *inherit_probe_new(struct inherit_probe **inherit_probe);
/* Opens the dummy that gives this testimony. `root` is the caller's dense number for the thread. */
MUST_CHECK struct error *inherit_probe_mark(struct inherit_probe *inherit_probe, uint32_t root,
					    int tid, enum inherit_state inherit_state);
/* Closes the root's dummies. What they have reported may still be heard. */
void inherit_probe_forget(struct inherit_probe *inherit_probe, uint32_t root);
/* Visits what has been reported since the last call. Clears `complete` if a fork may be missing. */
MUST_CHECK struct error *inherit_probe_poll(struct inherit_probe *inherit_probe,
					    inherit_state_visitor *visit, void *context,
					    bool *complete);
/* Accepts NULL. */
void inherit_probe_free(struct inherit_probe *inherit_probe);

/*
 * The cheaper kind, for the many threads that sleep through an attach: one fd that tells
 * whether a thread has run since it was opened. It is -1 if it cannot be had, and then says yes.
 */
int sentinel_open(int tid);
bool sentinel_has_run(int sentinel);
void sentinel_close(int *sentinel);
