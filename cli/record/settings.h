/* The options of `record`. Other commands that sample embed the part that they need. */
#pragma once

#include "capture/sample/sampling.h"
#include "cli/common/capture_options.h"
#include "live/profiler.h"

/* What to sample. All zeros is the default. */
struct sampling_settings {
	struct sampling_options options;
	struct capture_tuning tuning;
	enum choice timestamps, periods, data_mappings, build_ids;
	bool group;
};

/* -F -c -g --call-graph -m and their kin */
extern const struct cli_option sampling_rate_options[];
/* -d -W -b -j --off-cpu --switch-events and the rest of what a recording can hold */
extern const struct cli_option sampling_content_options[];

/* An option's parser: `field` is an enum cmdline_policy, and `value` one of --cmdlines' choices. */
MUST_CHECK struct error *cmdlines_parse(void *field, const char *value);

struct switching {
	bool on_signal;
	uint64_t size, period;
};

struct record_settings {
	struct capture_options capture;
	struct sampling_settings sampling;

	const char *output;
	bool stdout_is_taken; /* by another result, so the command's goes to stderr */
	int64_t compression;
	uint64_t max_size;
	struct switching switching;
	const char *switch_events;
	int64_t max_files;
	bool timestamp_name;

	const char *vmlinux;
	bool quiet, dry_run;
};

/* -o -z --max-size --switch-output --overwrite and their kin */
extern const struct cli_option record_output_options[];
/* -q -v, and perf's options that tacho ignores or refuses */
extern const struct cli_option record_other_options[];

/*
 * Parses the events, adds those that sampling needs, and settles `sampling->options`. The caller
 * then makes the plan, and gives it to sampling_configure().
 */
MUST_CHECK struct error *sampling_settings_events(struct sampling_settings *sampling,
						  const struct capture_options *capture,
						  struct notes *notes, struct event_list *events);
