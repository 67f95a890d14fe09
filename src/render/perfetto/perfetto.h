/*
 * A recording as a Perfetto trace: the CPUs' schedules, the threads' states and waits, stack
 * samples, tracepoints and counters. It is written as the items come.
 */
#pragma once

#include "session/session.h"

struct perfetto;

/* The session must give whole groups. It and the output must outlast the writer. */
MUST_CHECK struct error *perfetto_open(struct session *session, bool inlines, struct output *output,
				       struct perfetto **perfetto);
/* Takes samples and records alike. */
MUST_CHECK struct error *perfetto_add(struct perfetto *perfetto, const struct item *item);
/* Adds a note on what the trace lacks. */
MUST_CHECK struct error *perfetto_finish(struct perfetto *perfetto, struct notes *notes);
void perfetto_close(struct perfetto *perfetto);
DEFINE_CLEANUP(struct perfetto, perfetto_close)
