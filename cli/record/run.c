/* One recording from start to end, as the user sees it: wakes in, messages out. */
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "capture/open/event_fds.h"
#include "capture/sample/sampling_aux.h"
#include "cli/common/capture_run.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "cli/common/sampling_run.h"
#include "cli/common/signals.h"
#include "cli/identity.h"
#include "cli/record/record.h"
#include "cli/record/trigger.h"
#include "kernel/permissions.h"
#include "probe/address_filter.h"
#include "recorder/recorder.h"
#include "version.h"
#include "wire/attr_text.h"

enum { TAG_RECORDS };

struct record_job {
	const struct record_settings *settings;
	struct capture_run run;
	struct event_list events;
	struct plan plan;
	int interrupt; /* lets a signal end a wait for the reader of a pipe */
	struct recorder *recorder;
	struct trigger trigger;
	uint64_t wakes;
};

static void record_job_free(struct record_job *job)
{
	trigger_close(&job->trigger);
	recorder_close(job->recorder);
	cleanup_close(&job->interrupt);
	capture_run_close(&job->run);
	plan_free(&job->plan);
	event_list_free(&job->events);
}

static bool switches_files(const struct record_settings *settings)
{
	const struct switching *when = &settings->switching;

	return when->on_signal || when->size || when->period;
}

static struct error *settings_check(const struct record_settings *settings)
{
	if (settings->max_files && !switches_files(settings))
		return error_new(ERROR_USAGE, "--switch-max-files needs --switch-output");
	return NULL;
}

static double megabytes(uint64_t size)
{
	return (double)size / (1 << 20);
}

static void file_report(const char *verb, const struct stored_file *file, bool is_compressed)
{
	AUTO_OUTPUT struct output saving = { 0 };

	if (is_compressed)
		output_format(&saving, ", compressed from %.3f MB", megabytes(file->plain_size));
	message_line("[ %s record: %s %.3f MB %s (%" PRIu64 " samples)%s ]", identity_name(), verb,
		     megabytes(file->size), file->path, file->samples, output_string(&saving));
}

static void file_switched(void *context, const struct stored_file *file)
{
	const struct record_job *job = context;

	if (!job->settings->quiet)
		file_report("Dump", file, job->settings->compression);
}

static void events_report(const struct plan *plan)
{
	vector_each(planned, &plan->events) {
		AUTO_OUTPUT struct output attr = { 0 };

		attr_write_list(&planned->attr, ": ", &attr);
		message_line("%s: %s", planned->name, output_string(&attr));
	}
}

/* Opening the events makes the same check, but is not reached without the job's own fds. */
static struct error *fds_check(struct record_job *job)
{
	enum { OWN_FDS = 12 };
	struct event_fds_options options = { .sampling = true,
					     .per_cpu = !job->run.target.per_thread };

	fds_make_room(OWN_FDS);
	if (fds_are_left(OWN_FDS))
		return NULL;
	TRY(capture_run_plan(&job->run, &job->events, &job->plan));
	return event_fds_shortage(&job->plan, &options, OWN_FDS);
}

static struct error *job_plan(struct record_job *job, struct record_settings *settings,
			      char *const *words)
{
	struct capture_run *run = &job->run;

	settings->switching.on_signal |= settings->switch_events != NULL;
	TRY(settings_check(settings));
	TRY(result_file_check_recording(recording_path(settings->output), program_path(words[0])));
	TRY(capture_run_open(run, &settings->capture, words));
	run->quiet = settings->quiet;
	run->launching.output_to_error =
		settings->stdout_is_taken || path_is_stdout(recording_path(settings->output));
	TRY(sampling_settings_events(&settings->sampling, &settings->capture, &run->notes,
				     &job->events));
	if (settings->switch_events)
		TRY(trigger_parse(&job->trigger, settings->switch_events, run));
	TRY(fds_check(job));
	if ((job->interrupt = signals_watch_ending()) < 0)
		return error_system(errno, "cannot take signals");
	TRY(sampling_run_plan(run, &job->events, &settings->sampling.options, &job->plan));
	TRY(sampling_aux_configure(&settings->sampling.options, &job->plan));
	return address_filters_resolve(&job->events, target_has_tasks(&run->target));
}

static struct error *job_start(struct record_job *job, char *const *command_line)
{
	const struct record_settings *settings = job->settings;
	struct recorder_options options = {
		.sampling = &settings->sampling.options,
		.tuning = settings->sampling.tuning,
		.files = { .path = recording_path(settings->output),
			   .compression = (int)settings->compression,
			   .interrupt = job->interrupt,
			   .is_series = switches_files(settings),
			   .timestamp_name = settings->timestamp_name,
			   .retention.max_files = (uint32_t)settings->max_files,
			   .command_line = command_line,
			   .tool_version = "tacho " TACHO_VERSION },
		.vmlinux = settings->vmlinux,
		.max_size = settings->max_size,
		.switch_size = settings->switching.size,
		.switch_period = settings->switching.period,
		.file_switched = file_switched,
		.context = job,
	};

	TRY(recorder_open(&job->plan, &job->events, &options, &job->recorder));
	if (settings->capture.verbose && !settings->quiet)
		events_report(&job->plan);
	TRY(loop_watch_fd(job->run.loop, TAG_RECORDS, recorder_profiler(job->recorder)->fd));
	TRY(recorder_start(job->recorder));
	TRY(trigger_start(&job->trigger, &job->run));
	return capture_run_release(&job->run);
}

/* In a series, each snapshot of a flight recorder is a file of its own. */
static struct error *snapshot_take(struct record_job *job, bool by_signal)
{
	const struct record_settings *settings = job->settings;
	bool overwrites = job->plan.overwrites;

	if ((by_signal && settings->switching.on_signal) ||
	    (overwrites && switches_files(settings)))
		return recorder_switch_file(job->recorder);
	return recorder_snapshot(job->recorder);
}

static struct error *wake_handle(struct record_job *job, const struct wake *wake)
{
	if (wake->kind == WAKE_READABLE) {
		job->wakes++;
		return recorder_work(job->recorder);
	}
	if (wake->kind == WAKE_SIGNAL ||
	    (wake->kind == WAKE_CONTROL && wake->command.verb == CONTROL_SNAPSHOT))
		return snapshot_take(job, wake->kind == WAKE_SIGNAL);
	if (wake->kind == WAKE_CPU)
		TRY(trigger_follow_cpu(&job->trigger, wake->cpu, wake->online));
	return sampling_run_follow(recorder_profiler(job->recorder), wake);
}

static struct error *job_follow(struct record_job *job)
{
	struct wake wake;

	TRY(recorder_commit(job->recorder));
	do {
		TRY(capture_run_next(&job->run, &wake));
		TRY(wake_handle(job, &wake));
	} while (wake.kind != WAKE_EXIT && !recorder_is_full(job->recorder));
	return NULL;
}

/* Whatever went wrong, what was recorded is worth finishing. */
static struct error *job_finish(struct record_job *job, struct error *error)
{
	const struct record_settings *settings = job->settings;
	AUTO_NOTES struct notes quality = { 0 };
	struct stored_file file;

	error = error_first(error,
			    recorder_stop(job->recorder, capture_run_command_time(&job->run)));
	if (!error && recorder_is_full(job->recorder))
		notes_add_as(&job->run.notes, NOTE_LOSS, NULL,
			     "the recording stopped early: it reached the %" PRIu64
			     " bytes of --max-size",
			     settings->max_size);
	capture_run_finish(&job->run);
	error = error_first(error, recorder_finish(job->recorder, &file, &quality));
	if (error || settings->quiet)
		return error;
	if (text_equal(identity_name(), "perf"))
		message_line("[ perf record: Woken up %" PRIu64 " times to write data ]",
			     job->wakes);
	file_report("Captured and wrote", &file, settings->compression);
	message_notes(&quality);
	return NULL;
}

struct error *record_run(struct record_settings *settings, struct invocation *invocation)
{
	CLEANUP(record_job_free) struct record_job job = { .settings = settings, .interrupt = -1 };

	TRY(job_plan(&job, settings, invocation->operands.words));
	if (settings->dry_run)
		return NULL;
	AUTO_FREE char **words =
		invocation_stored_words(invocation, settings->sampling.tuning.cmdlines);
	TRY_ALLOCATE(words);
	struct error *error = job_start(&job, words);
	if (!error)
		error = job_finish(&job, job_follow(&job));
	invocation->status = capture_run_status(&job.run, error);
	/* As in perf. A command that has caught the signal gives its own status. */
	if (!error && job.run.end == RUN_SIGNALLED && job.run.signal == SIGINT &&
	    (!job.run.launch || job.run.result.signal == SIGINT))
		invocation->signal = SIGINT;
	return error;
}

void record_settings_free(struct record_settings *settings)
{
	capture_options_free(&settings->capture);
}
