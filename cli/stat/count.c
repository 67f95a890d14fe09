#include "cli/stat/count.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>

#include "cli/stat/run.h"

static void subject_write(struct output *subject, const struct capture_options *options,
			  const struct target *target, char **words)
{
	if (options->pids || options->tids) {
		output_format(subject, "%s id '%s'", options->tids ? "thread" : "process",
			      options->tids ? options->tids : options->pids);
	} else if (options->cpus && !options->all_cpus) {
		output_format(subject, "'CPU(s) %s'", options->cpus);
	} else if (target->kind != TARGET_COMMAND) {
		output_text(subject, "'system wide'");
	} else {
		for (char **word = words; *word; word++)
			output_format(subject, "%c%s", word == words ? '\'' : ' ', *word);
		output_char(subject, '\'');
	}
}

static struct stat_scheme scheme_choose(const struct stat_session *session)
{
	const struct stat_view_options *view = &session->settings->view;

	return (struct stat_scheme){
		.grouping =
			session->settings->capture.per_thread ? STAT_PER_THREAD : view->by.grouping,
		.unscaled = !choice_or(view->scale, true),
		.core_on_each_thread = view->core_on_each_thread,
		.latency_mode = session->settings->metrics.latency_mode,
	};
}

static struct error *outputs_check(const struct stat_settings *settings, const char *program)
{
	const struct stat_view_options *view = &settings->view;
	const char *recording = settings->recording;
	const char *results[] = { view->path, view->plot, recording };

	for (size_t i = 0; i < COUNT_OF(results); i++) {
		if (path_is_standard(results[i]))
			continue;
		TRY(result_file_check(results[i], program));
		vector_each(metrics, &settings->metrics.files.texts)
			TRY(result_file_check(results[i], *metrics));
	}
	return result_file_check_apart(recording, true, view->plot);
}

static struct error *session_prepare(struct stat_session *session, struct stat_settings *settings,
				     const struct invocation *invocation)
{
	struct capture_run *capture = &session->capture;
	char **words = invocation->operands.words;

	TRY(capture_run_open(capture, &settings->capture, words));
	capture->quiet = settings->view.quiet;
	capture->caller_tells_notes = capture->interrupt_is_commands = true;
	TRY(stat_settings_check(settings, &capture->target, *words != NULL));
	TRY(stat_events_choose(&session->events, settings, &capture->target, &capture->notes));
	subject_write(&session->subject, &settings->capture, &capture->target, words);
	session->scheme = scheme_choose(session);
	session->tally.scheme = &session->scheme;
	TRY(outputs_check(settings, program_path(*words)));
	if (settings->record) {
		AUTO_FREE char **stored = invocation_stored_words(invocation, CMDLINES_FILES);

		TRY_ALLOCATE(stored);
		TRY(stat_recorder_open(settings->recording, stored, &session->recorder));
		capture->launching.output_to_error = path_is_stdout(settings->recording);
		/* The counts are for whoever reads the pipe to show. */
		settings->view.quiet |= capture->launching.output_to_error;
	}
	if (settings->metrics.topdown && settings->view.figures_only == CHOICE_UNSET)
		settings->view.figures_only = CHOICE_YES;
	session->display.grows = settings->run.interval_ms || settings->run.repeat == 0;
	TRY(display_open(&session->display, &settings->view));
	if (capture->target.kind == TARGET_COMMAND)
		display_set_command(&session->display, (const char *const *)words,
				    (size_t)invocation->operands.count);
	session->display.writer.style.with_spread = settings->run.repeat > 1;
	session->display.writer.style.with_usage = capture->target.kind == TARGET_COMMAND;
	session->display.hide_zeros = capture->target.kind == TARGET_ALL_THREADS;
	return NULL;
}

/* A hook starts as the counted command does, with the signals and limits that tacho was given. */
static struct error *hook_run(const struct stat_session *session, const char *option,
			      const char *script)
{
	char *words[] = { "/bin/sh", "-c", (char *)script, NULL };
	struct launch_options options = session->capture.launching;
	AUTO(launch_free) struct launch *launch = NULL;
	const struct launch_result *result;
	siginfo_t exited;

	if (!script)
		return NULL;
	options.words = words;
	TRY(launch_prepare(&options, &launch));
	TRY(launch_release(launch));
	while (!(result = launch_result(launch))) {
		if (waitid(P_PID, (id_t)launch_pid(launch), &exited, WEXITED | WNOWAIT) != 0 &&
		    errno != EINTR)
			return error_system(errno, "cannot wait for the command of %s", option);
	}
	if (result->status)
		return error_new(ERROR_FAILED, "the command of %s exited with status %d: %s",
				 option, result->status, script);
	return NULL;
}

static struct error *summary_show(struct stat_session *session)
{
	const struct stat_settings *settings = session->settings;
	AUTO_STAT_SHEET struct stat_sheet sheet = { 0 };

	if (!session->tally.run_times.count ||
	    (settings->run.interval_ms && !settings->view.summary))
		return NULL;
	TRY(stat_tally_summary(&session->tally, &sheet));
	return stat_session_show(session, &sheet);
}

/* The first run that fails gives the exit status. CSV and JSON get no note of it. */
static void status_take(struct stat_session *session, int64_t run, int *status)
{
	struct capture_run *capture = &session->capture;
	const struct launch_result *result = &capture->result;

	if (*status || !result->status)
		return;
	*status = result->status;
	if (capture->end != RUN_COMMAND_EXITED || display_feeds_parser(&session->display))
		return;
	if (session->settings->run.repeat != 1)
		notes_add(&capture->notes, NULL, "run %" PRId64 " ended with status %d", run,
			  *status);
	else if (result->signal)
		notes_add(&capture->notes, NULL, "the command was killed by signal %d (%s)",
			  result->signal, strsignal(result->signal));
}

static bool was_cut_short(const struct capture_run *capture)
{
	return capture->end == RUN_SIGNALLED || capture->end == RUN_STOPPED;
}

/* A run that fails has seldom done the work, so the means are of the runs that ended best. */
static struct error *run_keep(struct stat_session *session, const struct stat_times *times)
{
	const struct launch_result *result = &session->capture.result;
	enum run_outcome outcome = !result->status ? OUTCOME_SUCCEEDED :
				   result->signal  ? OUTCOME_KILLED :
						     OUTCOME_FAILED;

	session->runs++;
	if (session->tally.run_times.count && outcome > session->kept_outcome) {
		stat_tally_drop_run(&session->tally);
		return NULL;
	}
	if (outcome < session->kept_outcome)
		stat_tally_drop_means(&session->tally);
	session->kept_outcome = outcome;
	return stat_tally_end_run(&session->tally, times);
}

/* The exit status does not show how many runs the means cover, so CSV and JSON get a note too. */
static void failures_explain(struct stat_session *session)
{
	int64_t left_out = session->runs - (int64_t)session->tally.run_times.count;

	if (session->settings->run.repeat < 2 || session->runs < 2)
		return;
	if (left_out)
		notes_add_as(&session->capture.notes, NOTE_LOSS, NULL,
			     "%" PRId64 " of %" PRId64
			     " runs failed%s, and %s left out of the means",
			     left_out, session->runs,
			     session->kept_outcome == OUTCOME_SUCCEEDED ? "" : " by a signal",
			     left_out == 1 ? "is" : "are");
	if (session->kept_outcome != OUTCOME_SUCCEEDED)
		notes_add_as(&session->capture.notes, NOTE_LOSS, NULL,
			     "%" PRId64 " of %" PRId64
			     " runs failed, so the means are of failed runs",
			     session->runs, session->runs);
}

static struct error *run_once(struct stat_session *session, int64_t run, int *status)
{
	const struct stat_run_options *options = &session->settings->run;
	struct stat_times times;

	if (options->sync)
		sync();
	TRY(hook_run(session, "--pre", options->before));
	struct error *error = stat_session_run(session, &times);
	status_take(session, run, status);
	TRY(error);
	if (was_cut_short(&session->capture) && session->tally.run_times.count)
		notes_add(&session->capture.notes, NULL,
			  "run %" PRId64 " was cut short, and is left out of the means", run);
	else
		TRY(run_keep(session, &times));
	if (options->repeat == 0) {
		TRY(summary_show(session));
		stat_tally_free(&session->tally);
	}
	return hook_run(session, "--post", options->after);
}

static struct error *runs_repeat(struct stat_session *session, int *status)
{
	struct capture_run *capture = &session->capture;

	for (int64_t run = 1;; run++) {
		TRY(run_once(session, run, status));
		if (run == session->settings->run.repeat || was_cut_short(capture) ||
		    capture->end == RUN_TARGET_EXITED || capture_run_interrupted(capture))
			break;
	}
	/* A command that has caught the signal gives its own exit status. */
	if (capture->end == RUN_SIGNALLED && !*status &&
	    (!capture->launch || session->settings->run.repeat != 1))
		*status = EXIT_SIGNAL_BASE + capture->signal;
	return NULL;
}

struct error *stat_count(struct stat_settings *settings, struct invocation *invocation)
{
	CLEANUP(stat_session_close) struct stat_session session = { .settings = settings };

	TRY(session_prepare(&session, settings, invocation));
	display_notes(&session.display, &session.capture.notes);
	struct error *error = runs_repeat(&session, &invocation->status);
	if (!session.started)
		return error;
	/* Whatever went wrong, the runs that were completed are shown. */
	failures_explain(&session);
	display_notes(&session.display, &session.capture.notes);
	error = error_first(error, summary_show(&session));
	if (session.recorder)
		error = error_first(error, stat_recorder_finish(session.recorder));
	return error_first(error, display_finish(&session.display));
}
