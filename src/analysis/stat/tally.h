/*
 * The one aggregation step: scales readings, sums them by place, and averages over runs. Live
 * counters and a recorded file both come through here. One thread.
 */
#pragma once

#include "analysis/stat/series.h"
#include "base/interner.h"
#include "base/number_set.h"

/* One counter's count since its run began. */
struct stat_reading {
	uint32_t event;
	int cpu, tid; /* -1 for any */
	const char *thread_name; /* or NULL */
	struct count count;
	bool partial; /* since the last reading, the kernel has left out a task's work */
	bool exited; /* intervals leave such a thread out once its count stands still */
};

/* Start as { .scheme = &scheme }. */
struct stat_tally {
	const struct stat_scheme *scheme;
	struct interner counter_keys, place_keys;
	struct id_map place_cpus;
	VECTOR(struct tally_counter) counters; /* of the current run, by key */
	VECTOR(struct tally_place) places; /* by key */
	VECTOR(struct tally_series) series; /* over the runs, by place and then event */
	VECTOR(uint64_t) run_times;
	struct tally_clocks clocks;
	/* The CPUs that have given a retire latency above 0, and those that have given only 0. */
	struct number_set timing_cpus, silent_cpus;
	struct arena names;
};

#define AUTO_STAT_TALLY CLEANUP(stat_tally_free)

/* Replaces the last reading with the same event, CPU and thread. */
MUST_CHECK struct error *stat_tally_update(struct stat_tally *tally,
					   const struct stat_reading *reading);
/* Adds samples to the event at the reading's place. Those of a silent CPU are never used. */
MUST_CHECK struct error *stat_tally_add_latency(struct stat_tally *tally,
						const struct stat_reading *where,
						struct latency_summary samples);
/* The sheet of what has been counted since the last interval; `times` are the interval's own. */
MUST_CHECK struct error *stat_tally_interval(struct stat_tally *tally, uint64_t time,
					     const struct stat_times *times,
					     struct stat_sheet *sheet);
/* Adds the run to the means. Later readings belong to the next run. */
MUST_CHECK struct error *stat_tally_end_run(struct stat_tally *tally,
					    const struct stat_times *times);
/* Forgets the readings of the current run, which then has no part in the means. */
void stat_tally_drop_run(struct stat_tally *tally);
/* Forgets the runs that have ended, and keeps the readings of the current one. */
void stat_tally_drop_means(struct stat_tally *tally);
/* The sheet of the runs that have ended. It is valid until the tally next changes. */
MUST_CHECK struct error *stat_tally_summary(struct stat_tally *tally, struct stat_sheet *sheet);
/* Leaves it empty and usable. */
void stat_tally_free(struct stat_tally *tally);
