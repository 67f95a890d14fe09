#include "cli/common/command.h"

#include "base/text.h"
#include "cli/common/result_file.h"
#include "cli/help.h"
#include "cli/stat/count.h"
#include "cli/stat/report.h"

extern const struct command stat_command;

/* As in perf, three letters are enough. After "--" the word is a program's name. */
static bool form_is(const struct operands *operands, const char *name)
{
	return operands->count > 0 && !operands->after_dashes && strlen(operands->words[0]) >= 3 &&
	       text_after(name, operands->words[0]);
}

static struct error *run_record(struct stat_settings *settings, struct invocation *invocation)
{
	struct operands *operands = &invocation->operands;

	TRY(options_parse(stat_record_tables, settings, operands->words, false, operands));
	if (settings->help)
		return help_print(&stat_command);
	settings->record = true;
	settings->recording = recording_path(TAKE(settings->view.path));
	return stat_count(settings, invocation);
}

/* Options before the word "report" were parsed as stat's own: parse them again, as report's. */
static struct error *run_report(struct invocation *invocation)
{
	struct stat_settings settings = stat_default_settings;
	AUTO_VECTOR VECTOR(char *) words = { 0 };
	char **word = invocation->command_line;
	struct operands rest;

	while (*word && !text_equal(*word, stat_command.name))
		word++;
	for (; *word; word++) {
		if (*word != invocation->operands.words[0])
			TRY(vector_push(&words, *word));
	}
	TRY(vector_push(&words, NULL));
	TRY(options_parse(stat_report_tables, &settings, words.items, true, &rest));
	if (rest.count > 0)
		return error_new(ERROR_USAGE, "unexpected argument '%s'", rest.words[0]);
	return settings.help ? help_print(&stat_command) : stat_report(&settings);
}

static struct error *stat_run(void *data, struct invocation *invocation)
{
	struct stat_settings *settings = data;

	if (form_is(&invocation->operands, "record"))
		return run_record(settings, invocation);
	if (form_is(&invocation->operands, "report"))
		return run_report(invocation);
	/* A command may follow counts that are appended, or written as they come. */
	if (settings->view.path && !settings->view.append && !settings->run.interval_ms)
		TRY(result_file_check_command(settings->view.path, invocation->operands.words));
	return stat_count(settings, invocation);
}

static void stat_free_settings(void *data)
{
	struct stat_settings *settings = data;

	capture_options_free(&settings->capture);
	vector_free(&settings->metrics.names.texts);
	vector_free(&settings->metrics.files.texts);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count events in a command, a process or the whole machine",
	.usage = "[OPTIONS] [--] [COMMAND...]\n"
		 "record [-o FILE] [OPTIONS] [--] [COMMAND...]\n"
		 "report [-i FILE] [-f] [--per-thread] [OPTIONS]",
	.description =
		"Counts events from the command's exec to its exit, in all its threads and "
		"children, and writes the counts to stderr. With -p, -t, -a or -C it counts those "
		"instead, for as long as the command runs or, without one, until it is "
		"interrupted. "
		"The exit status is the command's.\n\n"
		"Without -e it counts CPU time, context switches, migrations, page faults, cycles, "
		"instructions and branches. When there are more events than counters the kernel "
		"takes turns: a count is then an estimate for the whole time, and the share that "
		"was measured follows it in brackets.\n\n"
		"-M and --topdown show metrics: figures that are worked out from counts. Some are "
		"built in, a vendor's tables add many more, and 'tacho list metric' shows them. A "
		"metric that lacks an operand is shown as unavailable.\n\n"
		"'stat record' also stores the counts, in perf.data unless -o names another file. "
		"'stat report' shows a file that tacho or perf stored; it reads the one that -i "
		"names, -f allows another user's, and it takes the options under Aggregation and "
		"Output.",
	.tables = stat_tables,
	.operands = OPERANDS_COMMAND,
	.default_settings = &stat_default_settings,
	.settings_size = sizeof(struct stat_settings),
	.run = stat_run,
	.free_settings = stat_free_settings,
};
