/* The command line of stat, and of its record and report forms. */
#pragma once

#include "analysis/stat/latency.h"
#include "analysis/stat/sheet.h"
#include "cli/common/capture_options.h"

/* How to count. */
struct stat_run_options {
	int detail;
	bool no_events;
	bool group;
	int64_t repeat; /* 0 is for ever */
	const char *before, *after;
	bool sync;
	int64_t interval_ms, interval_count, timeout_ms;
};

struct stat_metric_options {
	struct text_list names, files;
	bool topdown, transaction;
	int64_t topdown_level; /* 0 if none was given */
	bool no_group, no_merge, no_threshold;
	bool record_latency;
	enum latency_mode latency_mode;
};

struct stat_grouping_option {
	bool given;
	enum stat_grouping grouping;
	int cache_level; /* 0 for the last */
};

/* How to show counts, whether live or recorded. */
struct stat_view_options {
	struct stat_grouping_option by;
	bool core_on_each_thread;
	bool no_merge, hybrid_merge;
	enum choice scale;

	const char *separator;
	bool json;
	enum choice big_numbers;
	enum choice figures_only;
	bool run_table;
	bool summary, no_csv_summary;
	bool clear_screen;
	const char *plot;

	const char *path;
	bool append;
	int64_t fd; /* -1 if none was given */
	bool quiet;
};

struct stat_settings {
	struct capture_options capture;
	struct stat_run_options run;
	struct stat_metric_options metrics;
	struct stat_view_options view;
	bool record; /* stat record */
	const char *recording; /* its -o, or the -i of stat report */
	bool force;
	bool help;
};

extern const struct stat_settings stat_default_settings;
/* For the words after "stat", after "stat record" and after "stat report". */
extern const struct option_table stat_tables[], stat_record_tables[], stat_report_tables[];

/* These refuse the combinations that make no sense. */
MUST_CHECK struct error *stat_settings_check(const struct stat_settings *settings,
					     const struct target *target, bool has_command);
MUST_CHECK struct error *stat_view_check(const struct stat_view_options *view, bool has_intervals);

static inline bool stat_metrics_wanted(const struct stat_metric_options *options)
{
	return options->names.texts.count || options->files.texts.count || options->topdown ||
	       options->transaction;
}
