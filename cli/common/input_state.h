/* What a reading command asks of its input, and sees of it. input.h has the functions. */
#pragma once

#include "analysis/filter.h"
#include "cli/common/options.h"
#include "cli/common/progress.h"
#include "perfdata/read/series.h"

struct input_path {
	const char *path;
	struct input_path *next;
};

/* All zeros gives the defaults. Nothing in it needs to be freed. */
struct input_options {
	const char *path; /* NULL: standard input if that is a pipe, and otherwise perf.data */
	struct input_path *more_paths; /* of each further -i */
	bool force;
	const char *since, *hosts;
	struct filter_options filter;
	const char *symfs, *kallsyms, *vmlinux;
	const char *weight; /* a field of the tracepoints */
	int64_t max_stack;
	enum choice inlines, demangle, debuginfod;
	bool keeps_trace; /* the command's to set, if it writes the records again */
};

bool input_has_filters(const struct input_options *options);

struct input_needs {
	bool skip_stacks, whole_groups; /* as in struct session_options */
	bool language_stacks; /* with skip_stacks: not if they may have frames of Python or its kin
			       */
	bool records; /* input_next() also gives the records that are not samples */
	bool breaks; /* and among those, each SOURCE_RECORD_BREAK */
	bool hidden; /* input_next() also gives what is FILTER_HIDDEN */
	bool streams; /* results are written while reading, so they are their own progress */
	bool skip_names; /* no code is named; the caller counts samples in the quality */
	bool skip_lines; /* with stacks, lines are otherwise read ahead */
	/*
	 * The result is a file that may be passed on. If it is filtered, the notes say so, and tell
	 * nothing of the samples that were left out.
	 */
	bool is_passed_on;
	bool keeps_all_times; /* the caller applies `time` itself */
	const char *event; /* as -e gives it: the samples of other events are FILTER_HIDDEN */
};

struct input {
	const char *name; /* the path, for messages */
	struct reader *reader;
	struct source *source;
	struct session *session;
	struct filter *filter;
	enum filter_verdict verdict; /* on the current item */

	const struct input_options *options;
	struct series_files files;
	struct series *series; /* NULL for a single file */
	struct time_span extent; /* of the whole recording, if `time` needs it */
	const char *time; /* --time or --since, with seconds for times of day; or NULL */
	struct output seconds; /* holds that */
	struct input_needs needs;
	struct progress progress;
	uint32_t items_passed;
	struct time_span
		seen; /* the times of the samples so far, and of the tasks' starts and ends */
	bool is_excerpt; /* its result is passed on, and filtered */
	VECTOR(bool) kept_tasks; /* of an excerpt, by id: it has a sample that was kept */
	VECTOR(bool) chosen_events; /* by index, as far as samples have asked */
};
