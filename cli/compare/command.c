#include <math.h>

#include "cli/common/command.h"

#include "base/clock.h"
#include "cli/common/message.h"
#include "cli/common/progress.h"
#include "cli/compare/gate.h"
#include "cli/compare/order.h"
#include "cli/compare/runner.h"

/* The bounds of a comparison that is limited by time. */
enum { DEFAULT_SECONDS = 3, MIN_ROUNDS = 5, MAX_ROUNDS = 1000 };

struct settings {
	struct capture_options capture;
	int64_t runs, warmup;
	double seconds; /* negative if it was not given */
	struct gates gates;
	bool json, show_output;
};

#define AT(kind, member) OPTION_AT(kind, struct settings, member)

static const struct cli_option options[] = {
	{ 'r', "runs", "N", "run each command N times", AT(INTEGER, runs), .minimum = 1,
	  .maximum = 10000000 },
	{ 0, "time", "SECONDS",
	  "instead of -r, go on for this long in all, within 5 to 1000 runs of each command; the "
	  "default is 3 seconds for each",
	  AT(REAL, seconds), .maximum = INT32_MAX },
	{ 'w', "warmup", "N", "first run each command N times without measuring it",
	  AT(INTEGER, warmup), .maximum = INT32_MAX },
	{ 0, "fail-above", "MEASURE=N%",
	  "exit 1 if a command costs significantly more than N% over the first; may be repeated",
	  AT(CUSTOM, gates), .parse = gates_parse },
	{ 0, "json", NULL, "write JSON instead of the table", AT(FLAG, json) },
	{ 0, "show-output", NULL, "pass what the commands write to stderr, instead of dropping it",
	  AT(FLAG, show_output) },
	{ 0 },
};

struct comparison_run {
	const struct settings *settings;
	struct results results;
	struct runner runner;
	struct progress progress;
	uint64_t started; /* after the warm-up */
};

static void comparison_run_free(struct comparison_run *comparison)
{
	runner_close(&comparison->runner);
	results_free(&comparison->results);
}

static struct error *settings_check(const struct settings *settings, const struct operands *texts)
{
	if (!texts->count)
		return error_new(ERROR_USAGE, "there is no command to run");
	for (char **text = texts->words; *text; text++) {
		if (!(*text)[strspn(*text, " \t")])
			return error_new(ERROR_USAGE, "command %td is empty",
					 text - texts->words + 1);
		if (**text == '-')
			return error_hint(error_new(ERROR_USAGE, "'%s' is not a command", *text),
					  QUOTING_HINT);
	}
	if (settings->runs && settings->seconds >= 0)
		return error_new(ERROR_USAGE, "choose one of -r and --time");
	if (settings->gates.list.count && (texts->count < 2 || settings->runs == 1))
		return error_new(ERROR_USAGE,
				 "--fail-above needs two commands or more, and two runs or more");
	return NULL;
}

/* From 0 to 1, after `rounds` measured rounds, which need not be a whole number. */
static double share_done(const struct comparison_run *comparison, double rounds)
{
	const struct settings *settings = comparison->settings;
	double seconds = settings->seconds >= 0 ?
				 settings->seconds :
				 DEFAULT_SECONDS * (double)comparison->results.command_count;

	if (settings->runs)
		return rounds / (double)settings->runs;
	double by_time = (double)(clock_now() - comparison->started) / SECOND / seconds;
	return fmin(fmax(by_time, rounds / MAX_ROUNDS), rounds / MIN_ROUNDS);
}

static void progress_show(struct comparison_run *comparison, double share)
{
	struct notes *notes = &comparison->runner.capture.notes;

	if (notes->reported < notes->list.count) {
		progress_clear(&comparison->progress);
		message_notes(notes);
	}
	if (!comparison->settings->show_output)
		progress_update(&comparison->progress, (uint64_t)(1000 * fmin(share, 1)), 1000);
}

static bool was_interrupted(const struct comparison_run *comparison)
{
	return comparison->runner.capture.end == RUN_SIGNALLED;
}

/* Taking turns spreads any drift of the machine evenly over the commands. */
static struct error *round_run(struct comparison_run *comparison, size_t round, bool kept)
{
	size_t count = comparison->results.command_count;

	for (size_t turn = 0; turn < count; turn++) {
		double rounds = (double)round + (double)(turn + 1) / (double)count;

		TRY(runner_run(&comparison->runner, order_command(count, round, turn), kept));
		if (was_interrupted(comparison))
			return NULL;
		progress_show(comparison, kept ? share_done(comparison, rounds) :
						 rounds / (double)comparison->settings->warmup);
	}
	comparison->results.rounds += kept;
	return gates_check(&comparison->settings->gates, &comparison->results);
}

static struct error *rounds_run(struct comparison_run *comparison)
{
	const struct results *results = &comparison->results;

	comparison->progress = progress_start("warming up");
	for (int64_t i = 0; i < comparison->settings->warmup && !was_interrupted(comparison); i++)
		TRY(round_run(comparison, (size_t)i, false));
	progress_clear(&comparison->progress);
	comparison->progress = progress_start("comparing");
	comparison->started = clock_now();
	while (!was_interrupted(comparison) && share_done(comparison, (double)results->rounds) < 1)
		TRY(round_run(comparison, results->rounds, true));
	return NULL;
}

static struct error *results_print(const struct results *results, bool json)
{
	AUTO_OUTPUT struct output output = output_to(STDOUT_FILENO, "stdout");

	TRY(json ? results_write_json(results, &output) :
		   results_write_table(results, colour_wanted(STDOUT_FILENO), &output));
	return output_flush(&output);
}

static struct error *compare_run(void *data, struct invocation *invocation)
{
	struct settings *settings = data;
	const struct operands *texts = &invocation->operands;
	CLEANUP(comparison_run_free)
	struct comparison_run comparison = { settings, { texts->words, (size_t)texts->count } };
	struct capture_run *capture = &comparison.runner.capture;
	AUTO_NOTES struct notes doubts = { 0 };

	TRY(settings_check(settings, texts));
	TRY(runner_open(&comparison.runner, &settings->capture, settings->show_output,
			&comparison.results));
	TRY(gates_check(&settings->gates, &comparison.results));
	TRY(results_reserve(&comparison.results,
			    settings->runs ? (size_t)settings->runs : MAX_ROUNDS));
	struct error *error = rounds_run(&comparison);
	progress_clear(&comparison.progress);
	message_notes(&capture->notes);
	invocation->status = was_interrupted(&comparison) ? EXIT_SIGNAL_BASE + capture->signal :
							    capture->result.status;
	if (!comparison.results.rounds)
		return error;
	TRY(error_first(error, results_print(&comparison.results, settings->json)));
	error = gates_apply(&settings->gates, &comparison.results, &doubts);
	message_notes(&doubts);
	return error;
}

static void compare_free_settings(void *data)
{
	struct settings *settings = data;

	capture_options_free(&settings->capture);
	gates_free(&settings->gates);
}

const struct command compare_command = {
	.name = "compare",
	.summary = "run commands in turn, and say which costs more",
	.usage = "[OPTIONS] 'COMMAND' 'COMMAND'...",
	.description =
		"Runs the commands in turn, again and again, and measures wall-time, peak-memory, "
		"task-clock and any events that -e names. For each it shows the mean, the standard "
		"deviation, the range, the number of outliers, and the ratio to the first command "
		"with a 95% confidence interval.\n\n"
		"Each command is one argument. If any needs a shell, all run through /bin/sh. "
		"Their input is empty and their output is dropped. A run that fails ends the "
		"comparison with its exit status. The complete rounds are still shown, as they are "
		"after Ctrl-C.",
	.tables = (const struct option_table[]){ { "Runs", options },
						 { "Events", capture_event_options,
						   offsetof(struct settings, capture) },
						 { 0 } },
	.operands = OPERANDS_WORDS,
	.default_settings = &(const struct settings){ .seconds = -1 },
	.settings_size = sizeof(struct settings),
	.run = compare_run,
	.free_settings = compare_free_settings,
};
