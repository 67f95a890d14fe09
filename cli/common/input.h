/*
 * What the commands that read a recording share: their options, the file, its pipeline and its
 * filter. A command opens the input, takes its items, writes its results, and then finishes:
 *
 *	TRY(input_open(&settings->input, (struct input_needs){ 0 }, &input));
 *	TRY(input_next(input, &item)); until there is none
 *	return input_finish(input);
 */
#pragma once

#include "analysis/filter.h"
#include "analysis/profile.h"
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

/* For an option that fills `path`: each use adds a file, or a folder of them. */
MUST_CHECK struct error *input_parse_path(void *path, const char *value);

#define INPUT_SINCE_HELP "only what came in the last 30s, 10m, 2h or 1d, or since a time of day"
#define INPUT_HOST_HELP "only the files from these hosts"

/* Each of these tables fills a struct input_options. */
extern const struct cli_option input_file_options[]; /* -i -f */
extern const struct cli_option input_filter_options[]; /* -c -d -S -C --pid --tid --time */
extern const struct cli_option
	input_name_options[]; /* --symfs --kallsyms -k --demangle --debuginfod */
extern const struct cli_option input_stack_options[]; /* --max-stack --inline */
extern const struct cli_option input_weight_options[]; /* --weight */

/* All four, for a command's list of tables. */
/* clang-format off */
#define INPUT_OPTION_TABLES(settings, member)                            \
	{ "Input", input_file_options, offsetof(settings, member) },     \
	{ "Filters", input_filter_options, offsetof(settings, member) }, \
	{ "Names", input_name_options, offsetof(settings, member) },     \
	{ "Stacks", input_stack_options, offsetof(settings, member) }
/* clang-format on */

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

/* The options must outlast the input. */
MUST_CHECK struct error *input_open(const struct input_options *options, struct input_needs needs,
				    struct input **input);
/* The same in two steps, for needs that depend on `source->recording`. */
MUST_CHECK struct error *input_open_file(const struct input_options *options, struct input **input);
MUST_CHECK struct error *input_start(struct input *input, struct input_needs needs);
/* Refuses a series for a result, such as "--format perf", that only one file can give. */
MUST_CHECK struct error *input_check_single(const struct input *input, const char *result);
/* Refuses a result's path that is the recording, or any other file that the options name. */
MUST_CHECK struct error *input_check_result(const struct input *input, const char *path);

/*
 * The next item that the filter keeps, or NULL after the last. Of a wait that --time cuts, each
 * part inside is an item. Damage only ends the items.
 */
MUST_CHECK struct error *input_next(struct input *input, const struct item **item);
/* Sets `verdict`, for a command that takes items from the session itself. */
MUST_CHECK struct error *input_judge(struct input *input, const struct item *item);

/*
 * After the last item: when the recording began and ended, as far as --time selects it. Gives how
 * much of the time between the two is selected.
 */
uint64_t input_duration(const struct input *input, struct time_span *span);
/* After the last item: how far the recording can be trusted. Nothing is added if all is well. */
MUST_CHECK struct error *input_describe(struct input *input, struct notes *notes);
/* For an excerpt: the notes to store in it, which are its filters and the recording's own. */
MUST_CHECK struct error *input_describe_excerpt(const struct input *input, struct notes *notes);
/* For results that are seen apart from the error that the command will end in. */
void input_note_damage(const struct input *input, struct notes *notes);
/* After the results: gives the damage that ended the items early, if any did. */
MUST_CHECK struct error *input_damage(struct input *input);
/* Both, for results that have no place for notes: these go to stderr. */
MUST_CHECK struct error *input_finish(struct input *input);

void input_close(struct input *input);
DEFINE_CLEANUP(struct input, input_close)
