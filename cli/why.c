#include "analysis/why/why.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/escape.h"
#include "cli/common/input.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "cli/record/one_shot.h"
#include "render/why/why.h"
#include "session/names_ahead.h"

struct why_settings {
	struct input_options input;
	struct one_shot_options capture;
	const char *output;
	bool json;
};

struct inquiry {
	const struct why_settings *settings;
	const struct operands *command;
	struct one_shot recording; /* its path is NULL if a file was given */
	struct input_options options;
	struct input *input;
	struct why *why;
	struct result_file result;
};

#define AT(kind, member) OPTION_AT(kind, struct why_settings, member)

static const struct cli_option answer_options[] = {
	{ 'o', "output", "FILE", "write the answer to this file (default: standard output)",
	  AT(TEXT, output) },
	{ 0, "json", NULL, "write every thread, function, wait and lock as JSON", AT(FLAG, json) },
	{ 0 },
};

static const struct cli_option recording_options[] = {
	{ 'p', NULL, "PID,...",
	  "record these processes and their children, until they or the command end, or Ctrl-C",
	  AT(TEXT, capture.pids) },
	{ 0 },
};

/* Filters of code or CPUs would leave parts that do not add up to wall time. */
static const struct cli_option filter_options[] = {
	{ 'c', "comms", "NAME,...", "only threads with these names; file://PATH lists more",
	  AT(TEXT, input.filter.comms) },
	{ 0, "pid", "PID,...", "only these processes", AT(TEXT, input.filter.pids) },
	{ 0, "tid", "TID,...", "only these threads", AT(TEXT, input.filter.tids) },
	{ 0, "time", "SPANS", "only these times, as in 'tacho report'",
	  AT(TEXT, input.filter.time) },
	{ 0, "since", "TIME", INPUT_SINCE_HELP, AT(TEXT, input.since) },
	{ 0, "host", "NAME,...", INPUT_HOST_HELP, AT(TEXT, input.hosts) },
	{ 0 },
};

static void inquiry_free(struct inquiry *inquiry)
{
	why_close(inquiry->why);
	input_close(inquiry->input);
	result_file_close(&inquiry->result);
	one_shot_free(&inquiry->recording);
}

/* Appends an option or an operand for a shell. False if not every shell would read it. */
static bool word_write(struct output *words, const char *option, const char *word)
{
	if (!word)
		return true;
	output_format(words, "%s%s", words->size ? " " : "", option);
	return escape_shell(words, word);
}

static const char *input_options_write(const struct inquiry *inquiry, struct output *words)
{
	const struct input_options *options = &inquiry->options;
	const struct filter_options *filter = &options->filter;
	const char *path = options->more_paths ? options->path : inquiry->input->name;

	if (inquiry->recording.folder || access(path, R_OK) < 0)
		return NULL;
	output_text(words, options->force ? "-f" : "");
	bool is_shown = word_write(words, "-i ", path);
	for (const struct input_path *more = options->more_paths; more; more = more->next)
		is_shown = is_shown && word_write(words, "-i ", more->path);
	is_shown = is_shown && word_write(words, "-c ", filter->comms) &&
		   word_write(words, "--pid ", filter->pids) &&
		   word_write(words, "--tid ", filter->tids) &&
		   word_write(words, "--time ", filter->time ?: inquiry->input->time) &&
		   word_write(words, "--host ", options->hosts) &&
		   word_write(words, "--symfs ", options->symfs);
	return is_shown ? output_string(words) : NULL;
}

/* NULL if an argument may not be shown: the answer is as likely to be passed on as a recording. */
static const char *record_options_write(const struct inquiry *inquiry, uint64_t duration,
					struct output *words)
{
	const char *pids = inquiry->settings->capture.pids;

	if (!inquiry->recording.path)
		return NULL;
	if (pids) {
		output_format(words, "--tree -p %s -- sleep %" PRIu64, pids,
			      MAX((duration + SECOND / 2) / SECOND, 1));
		return output_string(words);
	}
	output_text(words, "--");
	for (int i = 0; i < inquiry->command->count; i++) {
		const char *word = inquiry->command->words[i];

		if ((i && !cmdline_keeps(inquiry->recording.cmdlines, word)) ||
		    !word_write(words, "", word))
			return NULL;
	}
	return output_string(words);
}

static struct error *answer_write(struct inquiry *inquiry, const struct why_answer *answer)
{
	AUTO_OUTPUT struct output title = { 0 }, input = { 0 }, record = { 0 };
	AUTO_NOTES struct notes notes = { 0 };

	TRY(input_describe(inquiry->input, &notes));
	if (inquiry->settings->json) {
		message_notes(&notes);
		why_write_json(answer, &inquiry->result.output);
		return NULL;
	}
	notes_filter(&notes, LEVEL_NOTICE);
	input_note_damage(inquiry->input, &notes);
	notes_sort(&notes);
	if (inquiry->recording.path)
		one_shot_write_title(&inquiry->recording, inquiry->command, &title);
	else
		output_text(&title, inquiry->input->name);

	struct why_context context = { output_string(&title), input_options_write(inquiry, &input),
				       record_options_write(inquiry, answer->duration, &record),
				       &notes };
	return why_write_text(answer, &context, &inquiry->result.output);
}

static struct error *file_explain(struct inquiry *inquiry, const char *path)
{
	const struct why_answer *answer;

	inquiry->options = inquiry->settings->input;
	inquiry->options.path = path;
	TRY(input_open_file(&inquiry->options, &inquiry->input));
	TRY(input_check_result(inquiry->input, inquiry->settings->output));
	TRY(input_start(inquiry->input,
			(struct input_needs){ .records = true, .is_passed_on = true }));
	names_ahead_expect(inquiry->input->session, NAMES_SOURCE);
	TRY(why_open(inquiry->input->session, WHY_ALL_TIME, &inquiry->why));
	for (const struct item *item;;) {
		TRY(input_next(inquiry->input, &item));
		if (!item)
			break;
		TRY(why_add(inquiry->why, item));
	}
	TRY(why_finish(inquiry->why, &answer));
	write_signals_ignore();
	return result_file_finish(&inquiry->result, answer_write(inquiry, answer));
}

static struct error *target_explain(struct inquiry *inquiry, struct invocation *invocation)
{
	const struct why_settings *settings = inquiry->settings;

	inquiry->recording = (struct one_shot){
		&settings->capture,
		settings->output,
		.is_for_programs = settings->json,
		.needs_waits = true,
	};
	TRY(one_shot_run(&inquiry->recording, invocation));

	struct error *error = file_explain(inquiry, inquiry->recording.path);
	if (error)
		one_shot_keep(&inquiry->recording);
	return error;
}

static struct error *why_run(void *data, struct invocation *invocation)
{
	const struct why_settings *settings = data;
	CLEANUP(inquiry_free) struct inquiry inquiry = { settings, &invocation->operands };

	TRY(one_shot_check(&settings->capture, &invocation->operands, settings->input.path));
	TRY(result_file_open(&inquiry.result, settings->output));
	TRY(one_shot_is_wanted(&settings->capture, &invocation->operands) ?
		    target_explain(&inquiry, invocation) :
		    file_explain(&inquiry, settings->input.path));
	return input_damage(inquiry.input);
}

static const struct option_table why_tables[] = {
	{ "Answer", answer_options },
	{ "Recording", recording_options },
	{ "Recording", one_shot_option_rows, offsetof(struct why_settings, capture) },
	{ "Input", input_file_options, offsetof(struct why_settings, input) },
	{ "Filters", filter_options },
	{ "Names", input_name_options, offsetof(struct why_settings, input) },
	{ 0 },
};

const struct command why_command = {
	.name = "why",
	.summary = "show on one screen where a program's wall time went",
	.usage = "[OPTIONS] -- COMMAND...\n"
		 "[OPTIONS] -p PID [-- COMMAND...]\n"
		 "[OPTIONS] [-i FILE]",
	.description =
		"Says why a program is slow, or hangs, in at most 50 lines: its threads' time "
		"running, waiting for a CPU and blocked; the call paths that ran; the functions "
		"that waited, and for what; and the locks that cost time, with who held them and "
		"any deadlock. Each part ends with a command that shows more.\n\n"
		"Given a command or -p, it records first, as 'tacho record --off-cpu' does, and "
		"exits with the command's status. With -p, the command only sets how long. Of a "
		"recording that was made in another way, it shows what that can tell.",
	.tables = why_tables,
	.operands = OPERANDS_COMMAND,
	.settings_size = sizeof(struct why_settings),
	.run = why_run,
};
