/* What `tacho serve` counts for -e and -M: stat's counters, read whenever they are asked for. */
#pragma once

#include "cli/common/capture_run.h"
#include "cli/serve/settings.h"
#include "cli/stat/events.h"

enum { MAX_SERIES = 10000 };

/* One event at one place. */
struct count_total {
	uint32_t event; /* in `scheme` */
	int cpu; /* or -1 */
	double value; /* in the event's unit. It never falls, unless the event is a snapshot */
};

/* All zeros counts nothing, and can be closed. It must not move. Only the sampling loop uses it. */
struct live_counts {
	VECTOR(struct count_total) totals;
	struct stat_sheet metrics; /* of the last stretch of a second or more between two reads */
	struct stat_scheme scheme;
	struct counters *counters;

	struct capture_options cgroup_options;
	struct target cgroup_target, target;
	struct stat_events events;
	struct plan plan;
	struct id_map total_by_key;
	struct stat_tally for_totals, for_metrics;
	uint64_t totals_time, metrics_time;
	bool has_metrics;
};

/* For a run that has been prepared. Without -e and -M it does nothing. */
MUST_CHECK struct error *live_counts_open(struct live_counts *counts,
					  const struct serve_settings *settings,
					  struct capture_run *run);
MUST_CHECK struct error *live_counts_follow_cpu(struct live_counts *counts, int cpu, bool online);
/* Brings `totals` and `metrics` up to date. */
MUST_CHECK struct error *live_counts_read(struct live_counts *counts);
void live_counts_close(struct live_counts *counts);
