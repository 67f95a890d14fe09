/*
 * What the commands that read a recording share: their options, the file, its pipeline and its
 * filter. A command opens the input, takes its items, writes its results, and then finishes:
 *
 *	TRY(input_open(&settings->input, (struct input_needs){ 0 }, &input));
 *	TRY(input_next(input, &item)); until there is none
 *	return input_finish(input);
 */
#pragma once

#include "analysis/profile.h"
#include "cli/common/input_state.h"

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
