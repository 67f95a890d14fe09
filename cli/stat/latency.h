/* --record-tpebs: feeds the retire latencies of one run to the session's tally. */
#pragma once

#include "capture/count/tpebs.h"
#include "cli/stat/session.h"

/* Gives NULL if none are to be measured. Call it before the plan's counters are opened. */
MUST_CHECK struct error *stat_latencies_open(struct stat_session *session, const struct plan *plan,
					     struct latencies **latencies);
/* Takes the last samples, stops the sampler, and adds a note on CPUs that lack the feature. */
MUST_CHECK struct error *stat_latencies_end(struct stat_session *session, const struct plan *plan,
					    struct latencies *latencies);
