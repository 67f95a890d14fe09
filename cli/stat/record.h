/* stat record: stores readings as perf.data, for the stat report of tacho or perf. */
#pragma once

#include "analysis/stat/tally.h"
#include "base/notes.h"

/*
 * The aggregation word of STAT_CONFIG. perf's numbers above STAT_BY_DIE differ between its
 * versions, and it reads only the lower half. The upper half therefore holds the grouping as its
 * index here, or 0. This is part of the file format.
 */
static const enum stat_grouping stored_groupings[] = { STAT_IN_ALL, STAT_PER_THREAD, STAT_PER_CORE,
						       STAT_PER_NODE };

struct stat_recorder;

MUST_CHECK struct error *stat_recorder_open(const char *path, char **command_line,
					    struct stat_recorder **recorder);
/* Replaces the old file. The scheme must outlive the recorder's last round. */
MUST_CHECK struct error *stat_recorder_start(struct stat_recorder *recorder,
					     const struct stat_scheme *scheme,
					     uint64_t interval_ms);
/* A round is every reading at the end of an interval or, without intervals, of the run. */
MUST_CHECK struct error *stat_recorder_add(struct stat_recorder *recorder,
					   const struct stat_reading *reading);
MUST_CHECK struct error *stat_recorder_end_round(struct stat_recorder *recorder,
						 const struct stat_times *total,
						 struct notes *notes);
MUST_CHECK struct error *stat_recorder_finish(struct stat_recorder *recorder);
void stat_recorder_close(struct stat_recorder *recorder);
