#include "cli/stat/run.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/count/counters.h"
#include "capture/count/exec_watch.h"
#include "cli/common/message.h"
#include "cli/identity.h"
#include "cli/stat/latency.h"
#include "cli/stat/stopwatch.h"

/* Intervals that a longer stall has swallowed are not made up for. */
#define LONGEST_CATCH_UP SECOND

enum { TAG_INTERVAL, TAG_TIMEOUT, TAG_THREADS, TAG_LATENCIES, TAG_EXECS };

struct run {
	struct stat_session *session;
	struct capture_run *capture;
	const struct stat_run_options *options;
	struct plan plan;
	struct counters *counters; /* NULL if no event has one */
	struct latencies *latencies; /* NULL unless they are being measured */
	struct exec_watch *execs; /* NULL unless the counters hang on tasks */
	struct id_map exited; /* the threads that are known to have exited */
	struct number_set enabled; /* the plan's events that are switched on */
	struct stopwatch watch;
	bool delayed; /* -D has yet to start the counters, and with them the clock */
	bool cpus_awaited; /* at the last reading, none of the chosen ones had come online */
	int64_t intervals;
	uint64_t interval_due; /* by clock_now() */
	bool over; /* counting has ended; the command may still run */
};

static void run_free(struct run *run)
{
	exec_watch_close(run->execs);
	id_map_free(&run->exited);
	counters_close(run->counters);
	latencies_close(run->latencies);
	plan_free(&run->plan);
	number_set_free(&run->enabled);
}

static struct error *switches_set(struct run *run, const char *name, bool on)
{
	for (size_t i = 0; i < run->plan.events.count; i++) {
		if (!planned_event_is_named(&run->plan.events.items[i], name))
			continue;
		if (on)
			TRY(number_set_add(&run->enabled, (int)i));
		else
			number_set_remove(&run->enabled, (int)i);
	}
	return NULL;
}

/* Scripts written for perf 6.1 expect their command to run, and rows of <not supported>. */
static bool is_unsupported_under_alias(const struct plan *plan)
{
	vector_each(planned, &plan->events) {
		if (planned->fate != FATE_NOT_SUPPORTED)
			return false;
	}
	return text_equal(identity_name(), "perf");
}

/* A metric, or an event without a counter, is reason to go on if the kernel refuses the rest. */
static struct error *counters_try(struct run *run)
{
	size_t supplied = 0;

	vector_each(planned, &run->plan.events)
		supplied += !event_needs_counter(planned->event);
	if (supplied == run->plan.events.count)
		return NULL;
	struct error *error = counters_open(&run->plan, &run->counters);
	if (!error || !(supplied || run->session->events.metrics.metrics.count ||
			is_unsupported_under_alias(&run->plan)))
		return error;
	vector_each(planned, &run->plan.events) {
		if (event_needs_counter(planned->event) && !planned->cause)
			return error;
	}
	notes_add_error(&run->capture->notes, error);
	return NULL;
}

/* The rows show which events were not counted, so a parser gets only warnings and losses. */
static void event_notes_report(struct stat_session *session)
{
	struct notes *notes = &session->capture.notes;

	if (display_feeds_parser(&session->display) && !session->settings->capture.verbose)
		notes_filter(notes, LEVEL_WARNING);
	display_notes(&session->display, notes);
}

static struct error *run_open(struct run *run)
{
	struct stat_session *session = run->session;

	TRY(capture_run_prepare(run->capture));
	TRY(capture_run_plan(run->capture, &session->events.list, &run->plan));
	TRY(stat_latencies_open(session, &run->plan, &run->latencies));
	TRY(counters_try(run));
	if (run->counters)
		notes_add_error(&run->capture->notes,
				exec_watch_open(&run->capture->target, &run->execs));
	if (!session->started) {
		TRY(stat_events_describe(&session->events, &run->plan, &session->settings->view,
					 &session->scheme));
		stat_events_explain(&session->events, &run->capture->notes);
	} else if (run->plan.events.count != session->scheme.event_count) {
		return error_new(ERROR_FAILED, "the cgroups have changed since the first run");
	}
	event_notes_report(session);
	return switches_set(run, NULL, !run->plan.options.start_disabled);
}

/* Interval N ends N periods from the start, however late the ones before it were. */
static struct error *interval_schedule(struct run *run)
{
	uint64_t period = (uint64_t)run->options->interval_ms * MILLISECOND, now = clock_now();

	if (!period)
		return NULL;
	run->interval_due += period;
	if (now > run->interval_due + LONGEST_CATCH_UP)
		run->interval_due += ((now - run->interval_due) / period + 1) * period;
	return loop_set_timer(run->capture->loop, TAG_INTERVAL, run->interval_due, 0);
}

static struct error *clock_start(struct run *run, uint64_t now, bool counting)
{
	const struct stat_events *events = &run->session->events;
	bool watched = stat_events_have(events, STAT_FROM_USER_TIME) ||
		       stat_events_have(events, STAT_FROM_SYSTEM_TIME);
	uint64_t timeout = (uint64_t)run->options->timeout_ms * MILLISECOND;

	run->watch = stopwatch_start(now, counting, watched ? &run->capture->target : NULL);
	if (run->delayed)
		return NULL;
	run->interval_due = now;
	TRY(interval_schedule(run));
	if (timeout)
		TRY(loop_set_timer(run->capture->loop, TAG_TIMEOUT, now + timeout, 0));
	return counting ? NULL : stat_plot_gap(&run->session->display.plot, PLOT_DISABLED, 0, true);
}

static struct error *outputs_start(struct stat_session *session)
{
	session->started = true;
	TRY(display_start(&session->display, &session->scheme, output_string(&session->subject)));
	if (!session->recorder)
		return NULL;
	return stat_recorder_start(session->recorder, &session->scheme,
				   (uint64_t)session->settings->run.interval_ms);
}

static struct error *run_start(struct run *run)
{
	struct capture_run *capture = run->capture;

	if (run->counters) {
		TRY(loop_watch_fd(capture->loop, TAG_THREADS, counters_fd(run->counters)));
		TRY(loop_watch_fd(capture->loop, TAG_EXECS, exec_watch_fd(run->execs)));
		TRY(counters_start(run->counters));
	}
	if (run->latencies) {
		TRY(loop_watch_fd(capture->loop, TAG_LATENCIES, latencies_fd(run->latencies)));
		TRY(latencies_start(run->latencies));
	}
	TRY(capture_run_release(capture));
	if (run->counters && capture->launch && capture->target.kind == TARGET_ALL_THREADS)
		counters_reread_name(run->counters, launch_pid(capture->launch));
	run->session->display.writer.style.was_disabled = run->plan.options.start_disabled;
	run->delayed = run->plan.options.start_disabled && capture->options->delay.switches.count;
	TRY(clock_start(run, capture->started, !run->plan.options.start_disabled));
	return run->session->started ? NULL : outputs_start(run->session);
}

static bool reading_is_partial(const struct run *run, const struct reading *reading)
{
	const struct target *target = &run->capture->target;
	/* Elsewhere, a thread's counts include those of the tasks that it starts. */
	bool is_own = target->kind == TARGET_COMMAND && target->per_thread;

	return reading->tid >= 0 && exec_watch_missed(run->execs, is_own ? reading->tid : -1);
}

/* Only the intervals of --per-thread need to know of exits. */
static struct error *thread_check_exit(struct run *run, int tid, bool *exited)
{
	if (tid < 0 || !run->options->interval_ms || !run->capture->target.per_thread)
		return NULL;
	*exited = id_map_get(&run->exited, (uint64_t)tid) != NO_ID || proc_has_exited(tid, true);
	return *exited ? id_map_set(&run->exited, (uint64_t)tid, 0) : NULL;
}

static struct error *reading_take(struct run *run, const struct reading *reading)
{
	struct stat_session *session = run->session;
	const struct count *count = &reading->count;
	struct stat_reading taken = stat_reading_from(reading);

	taken.partial = reading_is_partial(run, reading);
	TRY(thread_check_exit(run, reading->tid, &taken.exited));
	if (session->settings->capture.verbose && !run->capture->quiet)
		message_line("%s: %" PRIu64 " %" PRIu64 " %" PRIu64,
			     session->scheme.events[reading->event].name, count->value,
			     count->enabled, count->running);
	if (session->recorder)
		TRY(stat_recorder_add(session->recorder, &taken));
	return stat_tally_update(&session->tally, &taken);
}

static struct error *readings_take(struct run *run)
{
	struct readings readings = { 0 };

	if (run->counters)
		TRY(counters_read(run->counters, &readings));
	run->cpus_awaited = run->counters && !readings.count;
	TRY(exec_watch_settle(run->execs, run->watch.counting));
	for (size_t i = 0; i < readings.count; i++)
		TRY(reading_take(run, &readings.items[i]));
	exec_watch_lap(run->execs);
	return run->latencies ? latencies_drain(run->latencies) : NULL;
}

/* For the readings that were last taken, and the stopwatch as it stands. */
static struct error *round_close(struct run *run)
{
	struct stat_session *session = run->session;
	AUTO_STAT_SHEET struct stat_sheet sheet = { 0 };
	struct stat_times lap = stopwatch_lap(&run->watch);

	if (session->recorder)
		TRY(stat_recorder_end_round(session->recorder, &run->watch.total,
					    &session->capture.notes));
	if (!run->options->interval_ms)
		return NULL;
	TRY(stat_tally_interval(&session->tally, run->watch.total.elapsed, &lap, &sheet));
	return stat_session_show(session, &sheet);
}

static struct error *interval_close(struct run *run)
{
	stopwatch_advance(&run->watch, clock_now(), NULL);
	if (!run->options->interval_ms)
		return NULL;
	TRY(readings_take(run));
	return round_close(run);
}

static struct error *on_interval(struct run *run)
{
	TRY(interval_close(run));
	run->over = ++run->intervals == run->options->interval_count;
	return run->over ? NULL : interval_schedule(run);
}

static struct error *events_switch(struct run *run, const char *name, bool on)
{
	if (run->counters)
		TRY(counters_switch(run->counters, name, on));
	return run->latencies ? latencies_switch(run->latencies, name, on) : NULL;
}

/* The interval closes while the counters are off, so that none of it falls on the wrong side. */
static struct error *on_switch(struct run *run, const char *name, bool on)
{
	if (!on)
		TRY(events_switch(run, name, false));
	TRY(exec_watch_settle(run->execs, run->watch.counting));
	run->session->display.writer.style.was_disabled |= !on;
	if (!run->delayed)
		TRY(interval_close(run));
	if (on)
		TRY(events_switch(run, name, true));
	TRY(switches_set(run, name, on));
	bool counting = on || run->enabled.numbers.count > 0;
	if (run->delayed) {
		run->delayed = !counting;
		return clock_start(run, clock_now(), counting);
	}
	run->watch.counting = counting;
	return stat_plot_gap(&run->session->display.plot, PLOT_DISABLED, run->watch.total.elapsed,
			     !counting);
}

static struct error *on_cpu(struct run *run, int cpu, bool online)
{
	const struct target *target = &run->capture->target;

	if (online)
		TRY(stat_events_add_cpu(&run->session->events, cpu));
	if (run->counters)
		TRY(counters_follow_cpu(run->counters, cpu, online));
	if (run->latencies)
		TRY(latencies_follow_cpu(run->latencies, cpu, online));
	if (target_has_tasks(target) ||
	    (target->cpus.numbers.count && !number_set_has(&target->cpus, cpu)))
		return NULL;
	return stat_plot_gap(&run->session->display.plot, cpu,
			     run->delayed ? 0 : clock_now() - run->watch.origin, !online);
}

static struct error *wake_answer(struct run *run, const struct wake *wake)
{
	enum control_verb verb = wake->command.verb;

	switch (wake->kind) {
	case WAKE_TIMER:
		return on_interval(run);
	case WAKE_READABLE:
		if (wake->tag == TAG_EXECS)
			return exec_watch_drain(run->execs);
		return wake->tag == TAG_LATENCIES ? latencies_drain(run->latencies) :
						    counters_follow_threads(run->counters);
	case WAKE_CPU:
		return on_cpu(run, wake->cpu, wake->online);
	case WAKE_CONTROL:
		if (verb == CONTROL_ENABLE || verb == CONTROL_DISABLE)
			return on_switch(run, wake->command.argument, verb == CONTROL_ENABLE);
		return NULL;
	default:
		return NULL;
	}
}

/* As in perf, a command that outlasts --interval-count is left to finish. */
static struct error *run_wait(struct run *run)
{
	while (!run->over || run->capture->launch) {
		struct wake wake;

		display_notes(&run->session->display, &run->capture->notes);
		TRY(capture_run_next(run->capture, &wake));
		if (wake.kind == WAKE_EXIT || (wake.kind == WAKE_TIMER && wake.tag == TAG_TIMEOUT))
			break;
		if (!run->over || wake.kind == WAKE_READABLE)
			TRY(wake_answer(run, &wake));
	}
	return NULL;
}

/* The counters are read before a command that still runs is ended: its exit must not be counted. */
static struct error *run_end(struct run *run)
{
	struct capture_run *capture = run->capture;
	uint64_t now = clock_now();
	struct error *error = run->over ? NULL : readings_take(run);

	if (run->latencies)
		error = error_first(error,
				    stat_latencies_end(run->session, &run->plan, run->latencies));
	display_notes(&run->session->display, &capture->notes);
	exec_watch_explain(run->execs, &capture->notes);
	/* Figures alone have no row to give the cause, so a parser gets the note. */
	if (run->session->display.writer.style.figures_only)
		display_notes(&run->session->display, &capture->notes);
	if (run->counters)
		counters_explain(run->counters, &capture->notes);
	event_notes_report(run->session);
	capture_run_finish(capture);
	if (!error && run->cpus_awaited)
		return error_hint(error_new(ERROR_FAILED, "nothing was counted: none of the chosen "
							  "CPUs came online"),
				  "choose others with -C; 'lscpu -e' lists them");
	if (error || run->over)
		return error;
	stopwatch_advance(&run->watch, now, capture->launch ? &capture->result.usage : NULL);
	return round_close(run);
}

struct error *stat_session_run(struct stat_session *session, struct stat_times *times)
{
	CLEANUP(run_free)
	struct run run = { session, &session->capture, &session->settings->run };

	TRY(run_open(&run));
	struct error *error = run_start(&run);
	if (!error)
		error = run_wait(&run);
	if (error) {
		capture_run_finish(run.capture);
		return error;
	}
	TRY(run_end(&run));
	*times = run.watch.total;
	return NULL;
}
