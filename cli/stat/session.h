/* What lasts from one run of stat to the next. count.c owns it, and run.c makes each run. */
#pragma once

#include "cli/common/capture_run.h"
#include "cli/stat/display.h"
#include "cli/stat/events.h"
#include "cli/stat/record.h"

/* How a run ended, from best to worst. */
enum run_outcome { OUTCOME_SUCCEEDED, OUTCOME_FAILED, OUTCOME_KILLED };

struct stat_session {
	const struct stat_settings *settings;
	struct capture_run capture;
	struct stat_events events;
	struct stat_scheme scheme;
	struct stat_tally tally;
	struct display display;
	struct stat_recorder *recorder; /* NULL unless it is stat record */
	struct output subject;
	int64_t runs; /* that were not cut short */
	enum run_outcome kept_outcome; /* of those in the means */
	bool started; /* the first run has begun */
};

/* Adds the metrics to the sheet, and shows it. */
MUST_CHECK struct error *stat_session_show(struct stat_session *session, struct stat_sheet *sheet);
void stat_session_close(struct stat_session *session);
