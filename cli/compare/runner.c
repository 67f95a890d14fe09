#include "cli/compare/runner.h"

#include <malloc.h>
#include <math.h>

#include "base/clock.h"
#include "capture/count/counters.h"
#include "capture/count/exec_watch.h"
#include "cli/common/command.h"
#include "cli/compare/words.h"

/* If one command needs the shell, all get it: none is then favoured by its absence. */
static struct error *words_prepare(struct runner *runner)
{
	struct results *results = runner->results;

	for (size_t i = 0; i < results->command_count; i++)
		results->through_shell |= words_need_shell(results->commands[i]);
	TRY(vector_extend(&runner->words, results->command_count));
	for (size_t i = 0; i < results->command_count; i++)
		TRY(words_make(&runner->arena, results->commands[i], results->through_shell,
			       &runner->words.items[i]));
	return NULL;
}

static struct error *events_parse(struct runner *runner, const struct capture_options *options)
{
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;

	TRY(capture_options_catalogue(options, &runner->capture.notes, &catalogue));
	TRY(event_list_parse(&runner->events.list, catalogue, "task-clock"));
	return capture_options_events(options, catalogue, &runner->events.list);
}

static struct error *measures_add(struct runner *runner)
{
	struct results *results = runner->results;

	TRY(vector_push(&results->measures, (struct measure){ "wall-time", "s" }));
	TRY(vector_push(&results->measures, (struct measure){ "peak-memory", "B" }));
	for (size_t i = 0; i < runner->events.list.events.count; i++) {
		const struct event *event = &runner->events.list.events.items[i];

		if (results_find(results, event->merged_name) >= 0)
			continue;
		TRY(vector_push(&results->measures,
				(struct measure){ event->merged_name, event->unit }));
		TRY(vector_push(&runner->event_of_measure, i));
	}
	return NULL;
}

struct error *runner_open(struct runner *runner, struct capture_options *options, bool show_output,
			  struct results *results)
{
	struct launch_options *launching = &runner->capture.launching;

	runner->results = results;
	runner->events.placeholder = NO_ID;
	TRY(words_prepare(runner));
	TRY(capture_run_open(&runner->capture, options, runner->words.items[0]));
	runner->capture.quiet = true;
	launching->null_input = true;
	launching->null_output = !show_output;
	launching->output_to_error = show_output;
	TRY(events_parse(runner, options));
	/* Event tables that were loaded and freed would count in the peak of every fork. */
	malloc_trim(0);
	return measures_add(runner);
}

static void value_set(struct runner *runner, size_t command, size_t measure, double value)
{
	results_series(runner->results, command, measure)[runner->results->rounds] = value;
}

/* Counts are summed as stat sums them, with one row for an event on all its PMUs. */
static struct error *sheet_make(struct runner *runner, const struct plan *plan,
				struct readings readings, bool is_partial, uint64_t elapsed,
				struct stat_sheet *sheet)
{
	const struct rusage *usage = &runner->capture.result.usage;
	struct stat_times times = { elapsed, elapsed, time_from_timeval(usage->ru_utime),
				    time_from_timeval(usage->ru_stime), true };
	AUTO_STAT_TALLY struct stat_tally tally = { &runner->scheme };

	if (!runner->scheme.events)
		TRY(stat_events_describe(&runner->events, plan,
					 &(struct stat_view_options){ .hybrid_merge = true },
					 &runner->scheme));
	for (size_t i = 0; i < readings.count; i++) {
		struct stat_reading reading = stat_reading_from(&readings.items[i]);

		reading.partial = is_partial && reading.tid >= 0;
		TRY(stat_tally_update(&tally, &reading));
	}
	return stat_tally_interval(&tally, elapsed, &times, sheet);
}

static void run_keep(struct runner *runner, size_t command, const struct stat_sheet *sheet)
{
	value_set(runner, command, MEASURE_WALL_TIME, (double)sheet->times.elapsed / SECOND);
	value_set(runner, command, MEASURE_PEAK_MEMORY,
		  1024 * (double)runner->capture.result.usage.ru_maxrss);
	for (size_t i = 0; i < runner->event_of_measure.count; i++) {
		const struct stat_row *row =
			stat_sheet_row(sheet, 0, runner->event_of_measure.items[i]);
		struct measure *measure = &runner->results->measures.items[MEASURE_FIRST_EVENT + i];

		if (row->state != STAT_COUNTED && !row->partial) {
			measure->missing = true;
			notes_add(&runner->capture.notes, NULL,
				  "'%s' is left out, as it could not be counted in every run",
				  measure->name);
		}
		value_set(runner, command, MEASURE_FIRST_EVENT + i,
			  row->partial ? NAN : row->value);
	}
}

static struct error *run_failed(const struct runner *runner, size_t command)
{
	const struct launch_result *result = &runner->capture.result;
	const char *text = runner->results->commands[command];
	struct error *error =
		result->signal ?
			error_new(ERROR_FAILED, "'%s' was killed by signal %d (%s)", text,
				  result->signal, strsignal(result->signal)) :
			error_new(ERROR_FAILED, "'%s' %s with status %d", text,
				  result->status == EXIT_NOT_FOUND ? "was not found, or exited" :
								     "exited",
				  result->status);

	if (result->status == EXIT_NOT_FOUND && command > 0 && !strchr(text, ' '))
		return error_hint(error, QUOTING_HINT);
	if (!runner->capture.launching.null_output)
		return error;
	return error_hint(error, "--show-output shows what it wrote");
}

static struct error *run_time(struct capture_run *capture, struct exec_watch *execs,
			      uint64_t *elapsed)
{
	TRY(loop_watch_fd(capture->loop, 0, exec_watch_fd(execs)));
	struct error *error = capture_run_release(capture);

	for (struct wake wake = { 0 }; !error && wake.kind != WAKE_EXIT;) {
		error = capture_run_next(capture, &wake);
		if (!error && wake.kind == WAKE_READABLE)
			error = exec_watch_drain(execs);
	}
	*elapsed = clock_now() - capture->started;
	capture_run_finish(capture);
	return error;
}

struct error *runner_run(struct runner *runner, size_t command, bool kept)
{
	struct capture_run *capture = &runner->capture;
	AUTO_PLAN struct plan plan = { 0 };
	AUTO(counters_close) struct counters *counters = NULL;
	AUTO(exec_watch_close) struct exec_watch *execs = NULL;
	AUTO_STAT_SHEET struct stat_sheet sheet = { 0 };
	struct readings readings = { 0 };
	uint64_t elapsed;

	capture->launching.words = runner->words.items[command];
	TRY(capture_run_prepare(capture));
	TRY(capture_run_plan(capture, &runner->events.list, &plan));
	/* Time and memory can be compared even where the kernel allows no counters. */
	notes_add_error(&capture->notes, counters_open(&plan, &counters));
	if (counters) {
		notes_add_error(&capture->notes, exec_watch_open(&capture->target, &execs));
		TRY(counters_start(counters));
	}
	struct error *error = run_time(capture, execs, &elapsed);
	if (error && capture->result.status == EXIT_NOT_FOUND && command > 0 &&
	    !capture->launching.words[1])
		return error_hint(error, QUOTING_HINT);
	TRY(error);
	if (capture->end == RUN_SIGNALLED)
		return NULL;
	if (capture->result.status)
		return run_failed(runner, command);
	if (counters) {
		TRY(counters_read(counters, &readings));
		counters_explain(counters, &capture->notes);
	}
	if (!kept)
		return NULL;
	TRY(exec_watch_settle(execs, true));
	exec_watch_explain(execs, &capture->notes);
	TRY(sheet_make(runner, &plan, readings, exec_watch_missed(execs, -1), elapsed, &sheet));
	run_keep(runner, command, &sheet);
	return NULL;
}

void runner_close(struct runner *runner)
{
	capture_run_close(&runner->capture);
	stat_events_free(&runner->events);
	vector_free(&runner->event_of_measure);
	vector_free(&runner->words);
	arena_free(&runner->arena);
}
