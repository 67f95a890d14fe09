/* One run of stat: opens the counters, and answers every wake until the run is over. */
#pragma once

#include "cli/stat/session.h"

/*
 * Counts once, showing any intervals, and leaves the readings in the tally for the caller to add to
 * the means. How the run ended is in `capture`.
 */
MUST_CHECK struct error *stat_session_run(struct stat_session *session, struct stat_times *times);
