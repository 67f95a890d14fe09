/*
 * Finds which threads have inherited a root thread's events, by two inherited dummies that bracket
 * the events. The first is opened before them and reports each fork of a thread that has it: a
 * thread that it never reports has none of the events. The second is opened after them and reports
 * the context switches of each thread that has it: such a thread has all the events.
 */
#pragma once

#include "base/error.h"

enum inherit_state { INHERIT_STATE_FORKED, INHERIT_STATE_INHERITED, INHERIT_STATE_KINDS };

typedef struct error *inherit_state_visitor(void *context, int tid, uint32_t root,
					    enum inherit_state inherit_state);

struct inherit_probe;

MUST_CHECK struct error *inherit_probe_new(struct inherit_probe **inherit_probe);
/* Opens the dummy that detects this state. `root` is the caller's dense number for the thread. */
MUST_CHECK struct error *inherit_probe_mark(struct inherit_probe *inherit_probe, uint32_t root,
					    int tid, enum inherit_state inherit_state);
/* Closes the root's dummies. Their records that are still in the rings will be visited. */
void inherit_probe_forget(struct inherit_probe *inherit_probe, uint32_t root);
/* Visits what has been reported since the last call. Clears `complete` if a fork may be missing. */
MUST_CHECK struct error *inherit_probe_poll(struct inherit_probe *inherit_probe,
					    inherit_state_visitor *visit, void *context,
					    bool *complete);
/* Accepts NULL. */
void inherit_probe_free(struct inherit_probe *inherit_probe);

/*
 * A cheaper probe, for the many threads that sleep through an attach: one fd that shows whether a
 * thread has run since it was opened. If it cannot be opened it is -1, which counts as having run.
 */
int ran_probe_open(int tid);
/* Any event that was opened on, and whose reads give the time enabled, may stand in for one. */
bool ran_probe_has_run(int ran_probe);
void ran_probe_close(int *ran_probe);
