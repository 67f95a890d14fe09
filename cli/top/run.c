/* `top` from start to end: records, ticks and keys in; a screen or tables out. */
#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "cli/common/capture_run.h"
#include "cli/common/message.h"
#include "cli/common/sampling_run.h"
#include "cli/top/generation.h"
#include "cli/top/print.h"
#include "cli/tui/browser.h"
#include "cli/tui/draw.h"

/* A screen is not left empty for a whole delay. */
#define FIRST_REFRESH (300 * MILLISECOND)

enum { TAG_RECORDS, TAG_REFRESH, TAG_FIRST_REFRESH, TAG_KEYS };
enum { USUAL_TEXT_ROWS = 25 };

struct top {
	const struct top_settings *settings;
	struct capture_run run;
	struct event_list events;
	struct plan plan;
	struct profiler *profiler;
	struct generation *generation;
	struct generation *retired; /* while its tables are still the ones on the screen */

	uint64_t samples; /* since the start */
	uint64_t refreshed_at, samples_then;
	struct output status;
	struct notes notes;

	struct browser browser; /* without a terminal if the tables are printed */
	struct browser_switches switches;
	struct output output;
};

static void top_free(struct top *top)
{
	terminal_close(top->browser.terminal);
	browser_free(&top->browser);
	generation_close(top->retired);
	generation_close(top->generation);
	profiler_close(top->profiler);
	capture_run_close(&top->run);
	plan_free(&top->plan);
	event_list_free(&top->events);
	notes_free(&top->notes);
	output_free(&top->status);
	output_free(&top->output);
}

static struct error *top_open(struct top *top, struct top_settings *settings, char *const *words)
{
	struct capture_run *run = &top->run;

	TRY(capture_run_open(run, &settings->capture, words));
	TRY(sampling_settings_events(&settings->sampling, &settings->capture, &run->notes,
				     &top->events));
	if (!settings->stdio)
		TRY(terminal_offer(settings->tui, &top->browser.terminal));
	/* The notes are shown with each refresh. */
	run->quiet = true;
	run->launching.null_input = run->launching.null_output = top->browser.terminal != NULL;
	TRY(sampling_run_plan(run, &top->events, &settings->sampling.options, &top->plan));
	return profiler_open(&top->plan,
			     &(struct profiler_options){ &top->events, settings->sampling.tuning },
			     &top->profiler);
}

static void target_describe(const struct capture_run *run, struct output *output)
{
	const struct capture_options *options = run->options;

	if (options->pids || options->tids)
		output_format(output, options->pids ? "pid %s" : "tid %s",
			      options->pids ?: options->tids);
	else if (options->user)
		output_format(output, "user %s", options->user);
	else if (run->target.kind == TARGET_COMMAND)
		output_text(output, run->launching.words[0]);
	else
		output_format(output, options->cpus ? "CPUs %s" : "all CPUs", options->cpus);
}

static void status_update(struct top *top, const struct losses *losses)
{
	uint64_t now = clock_now();
	uint64_t lost = losses_of_samples(losses) + losses->of[LOSS_TASKS_IN_RING] +
			losses->of[LOSS_TASKS_IN_QUEUE];
	double seconds = (double)MAX(now - top->refreshed_at, 1) / SECOND;

	top->status.size = 0;
	output_text(&top->status, top->run.end == RUN_GOING ? "" : "[ended] ");
	output_format(&top->status, "%.0f samples/s, %" PRIu64 " in all, %" PRIu64 " lost: ",
		      (double)(top->samples - top->samples_then) / seconds, top->samples, lost);
	target_describe(&top->run, &top->status);
	top->browser.status = output_string(&top->status);
	top->refreshed_at = now;
	top->samples_then = top->samples;
}

static struct error *status_collect(struct top *top)
{
	struct losses losses = profiler_losses(top->profiler);
	struct session *session = top->generation->session;

	status_update(top, &losses);
	notes_free(&top->notes);
	top->notes = (struct notes){ 0 };
	notes_add_all(&top->notes, &top->run.notes);
	report_plan_add_notes(&top->generation->report->plan, session->recording, &top->notes);
	TRY(quality_describe(session, &top->notes));
	notes_sort(&top->notes);
	return NULL;
}

static struct error *records_take(struct top *top)
{
	profiler_collect(top->profiler);
	return generation_read(top->generation, !top->switches.frozen, &top->samples);
}

static struct error *table_refresh(struct top *top)
{
	struct browser *browser = &top->browser;
	struct generation *generation = top->generation;
	uint64_t usual_rows = browser->terminal ? UINT64_MAX : USUAL_TEXT_ROWS;

	TRY(generation_refresh(generation, top->switches.zeroes,
			       (uint64_t)top->settings->max_rows ?: usual_rows));
	if (!browser->terminal)
		return top_print(generation->report, browser->status, &top->notes, &top->output);
	browser->profile = &generation->shown;
	TRY(outline_show(&browser->outline, generation->report));
	generation_close(TAKE(top->retired));
	return NULL;
}

static struct error *top_refresh(struct top *top)
{
	TRY(profiler_flush(top->profiler));
	TRY(records_take(top));
	TRY(status_collect(top));
	if (!top->switches.frozen)
		TRY(table_refresh(top));
	return top->browser.terminal ? browser_draw(&top->browser) : NULL;
}

static struct error *generation_renew(struct top *top)
{
	struct generation *old = top->generation;

	if (!generation_is_over_budget(old))
		return NULL;
	TRY(generation_open(top->settings, top->profiler, old, &top->generation));
	if (top->browser.outline.report == old->report)
		top->retired = old;
	else
		generation_close(old);
	return NULL;
}

static struct error *top_start(struct top *top)
{
	struct loop *loop = top->run.loop;
	uint64_t delay = (uint64_t)(top->settings->delay * SECOND);

	TRY(generation_open(top->settings, top->profiler, NULL, &top->generation));
	TRY(capture_run_release(&top->run));
	top->refreshed_at = top->run.started;
	TRY(loop_watch_fd(loop, TAG_RECORDS, top->profiler->fd));
	TRY(loop_set_timer(loop, TAG_REFRESH, top->run.started + delay, delay));
	if (!top->browser.terminal)
		return NULL;
	TRY(loop_watch_fd(loop, TAG_KEYS, terminal_fd(top->browser.terminal)));
	if (delay > 2 * FIRST_REFRESH)
		TRY(loop_set_timer(loop, TAG_FIRST_REFRESH, top->run.started + FIRST_REFRESH, 0));
	return top_refresh(top);
}

static struct error *wake_handle(struct top *top, const struct wake *wake)
{
	switch (wake->kind) {
	case WAKE_READABLE:
		if (wake->tag == TAG_KEYS)
			return browser_work(&top->browser);
		TRY(records_take(top));
		if (!profiler_is_far_over_budget(top->profiler))
			return NULL;
		/* The samples are shown early, since they go with their generation. */
		__attribute__((fallthrough));
	case WAKE_TIMER:
		TRY(top_refresh(top));
		return generation_renew(top);
	default:
		return sampling_run_follow(top->profiler, wake);
	}
}

static struct error *top_follow(struct top *top)
{
	struct wake wake;

	TRY(top_start(top));
	do {
		TRY(capture_run_next(&top->run, &wake));
		TRY(wake_handle(top, &wake));
	} while (wake.kind != WAKE_EXIT && !top->browser.is_done);
	TRY(profiler_stop(top->profiler, capture_run_command_time(&top->run)));
	return top->browser.is_done ? NULL : top_refresh(top);
}

/* The last table stays on the screen. With nothing left to end, signals act as usual. */
static struct error *top_linger(struct top *top)
{
	if (!top->browser.terminal || top->browser.is_done || top->run.end == RUN_SIGNALLED)
		return NULL;
	capture_run_finish(&top->run);
	pthread_sigmask(SIG_SETMASK, top->run.launching.signal_mask, NULL);
	return browser_run(&top->browser);
}

struct error *top_run(struct top_settings *settings, struct invocation *invocation)
{
	CLEANUP(top_free)
	struct top top = {
		.settings = settings,
		.browser = { .notes = &top.notes,
			     .annotating =
				     annotation_options_of(&settings->annotation, &settings->input),
			     .switches = &top.switches },
		.switches.zeroes = settings->zeroes,
		.output = output_to(STDOUT_FILENO, "stdout"),
	};

	TRY(top_open(&top, settings, invocation->operands.words));
	struct error *error = top_follow(&top) ?: top_linger(&top);
	if (top.output.failure == EPIPE)
		error_free(TAKE(error));
	terminal_close(TAKE(top.browser.terminal));
	top.run.notes.reported = top.run.notes.list.count;
	capture_run_finish(&top.run);
	message_notes(&top.run.notes);
	invocation->status = capture_run_status(&top.run, error);
	return error;
}
