#include "cli/record/one_shot.h"

#include <errno.h>

#include "base/text.h"
#include "capture/sample/sampling_parse.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "cli/record/record.h"

#define AT(kind, member) OPTION_AT(kind, struct one_shot_options, member)

struct settings {
	struct record_settings record;
};

const struct cli_option one_shot_option_rows[] = {
	{ 'F', "freq", "HZ", "samples a second, as in 'tacho record'", AT(TEXT, frequency) },
	{ 0, "record", "'OPTIONS'",
	  "any more of record's options for what to sample, as in --record '--off-cpu -D 500'",
	  AT(TEXT, more) },
	{ 0, "cmdlines", "WHICH",
	  "which arguments the result and the recording keep: files (those that name one; the "
	  "default), all or none",
	  AT(TEXT, cmdlines), .choices = "all|files|none" },
	{ 0, "keep", "FILE", "keep the recording in this file", AT(TEXT, kept_path) },
	{ 0 },
};

/* As in "tacho flame perf.data". */
static bool operand_is_data(const struct operands *operands)
{
	const char *word = operands->words[0];

	return operands->count == 1 && !operands->after_dashes && access(word, R_OK) == 0 &&
	       access(word, X_OK) < 0;
}

struct error *one_shot_check(const struct one_shot_options *options,
			     const struct operands *operands, const char *input)
{
	bool records = one_shot_is_wanted(options, operands);

	if (operand_is_data(operands))
		return error_hint(
			error_new(ERROR_USAGE, "'%s' is not a program", operands->words[0]),
			"name a recording with -i");
	if (records && input)
		return error_new(
			ERROR_USAGE,
			"give either a recording with -i, or a command or a target to record");
	if (!records && (options->frequency || options->call_graph || options->more ||
			 options->kept_path || options->cmdlines))
		return error_hint(error_new(ERROR_USAGE, "-F, --call-graph, --cmdlines, --record "
							 "and --keep need a command or a target"),
				  "as in: -F 999 -- ./program");
	if (options->kept_path && path_is_standard(options->kept_path))
		return error_new(ERROR_USAGE, "--keep needs a file, not standard output");
	return NULL;
}

static struct error *settings_fill(struct record_settings *settings, const struct one_shot *capture)
{
	const struct one_shot_options *options = capture->options;
	struct sampling_options *sampling = &settings->sampling.options;

	settings->capture.pids = options->pids;
	settings->capture.tree = capture->needs_waits && options->pids;
	settings->capture.all_cpus = options->all_cpus;
	sampling->off_cpu = capture->needs_waits;
	sampling->cpu = capture->needs_cpus;
	sampling->call_graph.mode = CALL_GRAPH_UNWIND;
	if (options->call_graph)
		TRY(call_graph_parse(options->call_graph, &sampling->call_graph));
	if (options->frequency)
		TRY(frequency_parse(options->frequency, &sampling->frequency));
	if (options->cmdlines)
		TRY(cmdlines_parse(&settings->sampling.tuning.cmdlines, options->cmdlines));
	if (!capture->events)
		return NULL;
	return vector_push(&settings->capture.events.list,
			   (struct event_option){ EVENT_OPTION_NAMES, capture->events });
}

/* Splits the text of --record in place, and the settings then point into it. */
static struct error *more_parse(char *text, struct record_settings *settings)
{
	static const struct option_table tables[] = { RECORD_OPTION_TABLES(struct settings, record),
						      { 0 } };
	AUTO_VECTOR VECTOR(char *) words = { 0 };
	struct operands operands;

	TRY(vector_push(&words, "--record"));
	for (char *word; (word = strsep(&text, " \t\n"));) {
		if (*word)
			TRY(vector_push(&words, word));
	}
	TRY(vector_push(&words, NULL));
	struct error *error = options_parse(tables, settings, words.items, false, &operands);
	if (error && !error->hint)
		return error_hint(error, "--record takes those options of 'tacho record' that say "
					 "what to sample, and not where it goes");
	TRY(error);
	if (operands.count > 0)
		return error_hint(error_new(ERROR_USAGE, "--record takes options, not '%s'",
					    operands.words[0]),
				  "the command goes last, after --");
	return NULL;
}

static struct error *path_choose(struct one_shot *capture, const char *kept_path)
{
	const char *parent = getenv("TMPDIR");

	if (kept_path) {
		TRY_ALLOCATE(capture->path = strdup(kept_path));
		return NULL;
	}
	parent = parent && *parent ? parent : "/tmp";
	AUTO_FREE char *folder = text_format("%s/tacho-XXXXXX", parent);
	TRY_ALLOCATE(folder);
	if (!mkdtemp(folder))
		return error_hint(error_system(errno, "cannot make a folder in %s", parent),
				  "set TMPDIR, or name a file for the recording with --keep");
	capture->folder = TAKE(folder);
	TRY_ALLOCATE(capture->path = text_format("%s/perf.data", capture->folder));
	return NULL;
}

struct error *one_shot_run(struct one_shot *capture, struct invocation *invocation)
{
	AUTO_FREE char *more = strdup(capture->options->more ?: "");
	CLEANUP(record_settings_free)
	struct record_settings settings = { .quiet = true,
					    .stdout_is_taken = capture->is_for_programs &&
							       path_is_stdout(capture->result) };

	TRY_ALLOCATE(more);
	TRY(result_file_check_command(capture->result, invocation->operands.words));
	TRY(result_file_check_apart(capture->options->kept_path, true, capture->result));
	TRY(settings_fill(&settings, capture));
	TRY(more_parse(more, &settings));
	TRY(path_choose(capture, capture->options->kept_path));
	settings.output = capture->path;
	capture->cmdlines = settings.sampling.tuning.cmdlines;
	return record_run(&settings, invocation);
}

void one_shot_write_title(const struct one_shot *capture, const struct operands *command,
			  struct output *title)
{
	if (capture->options->pids)
		output_format(title, "process %s", capture->options->pids);
	else if (capture->options->all_cpus)
		output_text(title, "all CPUs");
	if (title->size && command->count)
		output_text(title, " during ");
	cmdline_write(capture->cmdlines, (const char *const *)command->words,
		      (size_t)command->count, title);
}

void one_shot_keep(struct one_shot *capture)
{
	message_line("tacho: the recording is kept in %s; read it with -i", capture->path);
	free(TAKE(capture->folder));
}

void one_shot_free(struct one_shot *capture)
{
	if (capture->folder && capture->path)
		unlink(capture->path);
	if (capture->folder)
		rmdir(capture->folder);
	free(capture->path);
	free(capture->folder);
}
