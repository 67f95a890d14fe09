/* The query of `trace`: from a feed's items to lines and sums. */
#include <fnmatch.h>

#include "base/clock.h"
#include "base/number_set.h"
#include "base/text.h"
#include "cli/common/result_file.h"
#include "cli/trace/events.h"
#include "cli/trace/open_fds.h"
#include "render/tracing/syscalls.h"

struct tracer {
	struct trace_settings *settings;
	struct trace_plan plan;
	struct feed *feed;
	struct result_file result;
	struct json_writer json;
	struct trace_writer writer;
	struct calls calls;
	struct call_summary summary;
	struct notes notes;
	VECTOR(bool) is_shown; /* by event */
	bool has_lines, has_summary, awaits_command, takes_stdout;
	int32_t own_pid; /* live; otherwise one that no task has */
	uint64_t lines_left;
};

static void tracer_free(struct tracer *tracer)
{
	feed_close(tracer->feed);
	result_file_close(&tracer->result);
	trace_writer_free(&tracer->writer);
	calls_free(&tracer->calls);
	summary_free(&tracer->summary);
	notes_free(&tracer->notes);
	vector_free(&tracer->is_shown);
	trace_plan_free(&tracer->plan);
}

static unsigned fault_kind(const struct event_attr *attr)
{
	if (attr->type != PERF_TYPE_SOFTWARE || !(attr->sample_type & PERF_SAMPLE_ADDR))
		return 0;
	return attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? FAULTS_MAJOR :
	       attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ? FAULTS_MINOR :
							       0;
}

/* A recording can have fewer calls than were made, and only its command line says so. */
static bool recording_has_all_calls(const struct recording *recording)
{
	static const char *const narrowing =
		"@(-*([a-zA-Z])[CtDicu]*|--@(cpu|tid|del|con|fil|no-inh|"
		"per-|cou|cg|over)*|-G*)";
	bool is_trace = false;

	vector_each(word, &recording->command_line) {
		if (text_equal(*word, "--"))
			break;
		if (fnmatch(narrowing, *word, FNM_EXTMATCH) == 0)
			return false;
		is_trace |= text_equal(*word, "trace");
	}
	return is_trace && recording->extras.present;
}

/* In a recording, -e and -F choose among its events. Without either, all are shown. */
static struct error *events_choose(struct tracer *tracer)
{
	const struct trace_plan *plan = &tracer->plan;
	const struct recording *recording = tracer->feed->recording;
	bool all = tracer->feed->is_live ||
		   (!tracer->settings->choice.events.texts.count && !plan->faults);
	bool any = plan->has_syscalls && tracer->calls.has_calls;

	TRY(vector_extend(&tracer->is_shown, recording->events.count));
	vector_each(event, &recording->events) {
		const struct event_attr *attr = &(*event)->attr;
		bool *is_shown = &tracer->is_shown.items[(*event)->index];

		*is_shown = fault_kind(attr) ?
				    all || fault_kind(attr) & plan->faults :
				    tracer->feed->is_live || (all && event_has_trace(attr));
		vector_each(other, &plan->others)
			*is_shown |= fnmatch(*other, (*event)->name, 0) == 0;
		*is_shown &= tracer->calls.events.items[(*event)->index].role == CALL_OTHER &&
			     !text_equal((*event)->name, ARGUMENT_EVENT_NAME) &&
			     !text_equal((*event)->name, CALL_MEMORY_EVENT);
		any |= *is_shown;
	}
	if (any)
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "the recording has none of the events to show"),
			  "make one with 'tacho trace record'; 'tacho evlist' shows what it has");
}

static struct error *live_prepare(struct tracer *tracer)
{
	struct feed_options *options = &tracer->settings->feed;

	TRY(trace_plan_make(&tracer->plan, &tracer->settings->choice, ARCH_HOST));
	if (tracer->has_lines && tracer->plan.has_syscalls)
		TRY(trace_plan_describe(&tracer->plan, &tracer->notes));
	tracer->own_pid = getpid();
	TRY(trace_plan_add_events(&tracer->plan, tracer->has_lines, &options->capture,
				  &options->sampling, &tracer->notes));
	options->tuning.pointees = tracer->plan.pointees;
	return NULL;
}

static struct error *source_open(struct tracer *tracer, struct invocation *invocation)
{
	struct trace_settings *settings = tracer->settings;
	struct feed_options *options = &settings->feed;
	bool wants_stacks = options->sampling.call_graph.mode != CALL_GRAPH_NONE ||
			    settings->max_stack || settings->kernel_frames;
	struct feed_needs needs = { "trace",
				    .stacks = tracer->has_lines &&
					      (wants_stacks || options->input.path),
				    .open_to_owner = true, .streams = tracer->has_lines,
				    .stdout_is_taken = tracer->takes_stdout };
	bool is_live = feed_is_live(options, &needs, invocation);

	needs.skip_names = !needs.stacks && !(tracer->has_lines && settings->choice.faults);
	needs.shallow_stacks = !wants_stacks && !settings->choice.faults;
	tracer->writer.max_stack = needs.stacks ? (uint32_t)settings->max_stack ?: UINT32_MAX : 0;
	if (!needs.stacks)
		options->sampling.call_graph = (struct call_graph){ 0 };
	if (is_live)
		TRY(live_prepare(tracer));
	needs.open_to_owner = !tracer->plan.others.count;
	TRY(feed_open(options, &needs, invocation, &tracer->feed));
	if (is_live)
		return NULL;
	TRY(trace_plan_make(&tracer->plan, &settings->choice, tracer->feed->recording->arch));
	return tracer->has_lines ? trace_plan_describe(&tracer->plan, &tracer->notes) : NULL;
}

static struct error *query_open(struct tracer *tracer, bool has_command)
{
	const struct capture_options *capture = &tracer->settings->feed.capture;
	const struct feed *feed = tracer->feed;
	struct calls *calls = &tracer->calls;
	AUTO_NUMBER_SET struct number_set pids = { 0 };

	calls->table = tracer->plan.table;
	calls->pairs = tracer->plan.has_syscalls;
	/* Each of these hides some thread's calls, which may close an fd. */
	calls->names_fds = tracer->has_lines && !capture->tids && !capture->cpus &&
			   !capture->events.cgroups.texts.count &&
			   capture->no_inherit != CHOICE_YES &&
			   (feed->is_live || recording_has_all_calls(feed->recording));
	TRY(calls_open(calls, feed->recording));
	TRY(events_choose(tracer));
	tracer->writer.arch = calls->table->arch;
	tracer->writer.has_durations = calls->has_calls || tracer->plan.faults;
	if (!feed->is_live || !calls->names_fds)
		return NULL;
	tracer->awaits_command = has_command && !capture->pids && !capture->all_cpus;
	if (capture->pids)
		TRY(number_set_parse(&pids, capture->pids));
	vector_each(pid, &pids.numbers)
		TRY(open_fds_read(&calls->tracees, *pid));
	return NULL;
}

static struct error *output_open(struct tracer *tracer)
{
	const struct trace_settings *settings = tracer->settings;

	TRY(feed_check_output(tracer->feed, settings->output));

	if (settings->output || tracer->takes_stdout)
		TRY(result_file_open(&tracer->result, settings->output));
	else
		tracer->result.output = output_to(STDERR_FILENO, "standard error");
	tracer->writer.output = tracer->json.output = &tracer->result.output;
	if (!settings->json)
		return NULL;
	tracer->writer.json = &tracer->json;
	json_open(&tracer->json, NULL, '{');
	if (tracer->has_lines)
		json_open(&tracer->json, "events", '[');
	return NULL;
}

static struct error *call_take(struct tracer *tracer, const struct call *call,
			       const struct item *item)
{
	const struct trace_settings *settings = tracer->settings;

	if (tracer->has_summary)
		TRY(summary_add(&tracer->summary, call));
	if (!tracer->has_lines || (settings->only_failures && !call_error(call)) ||
	    (double)call->duration < settings->min_duration_ms * MILLISECOND)
		return NULL;
	tracer->lines_left--;
	return trace_call_write(&tracer->writer, call, tracer->feed->session,
				call->has_end ? item : NULL);
}

static struct error *event_take(struct tracer *tracer, const struct item *item)
{
	unsigned fault = fault_kind(&item->event->attr);
	struct thread_sums *thread;

	if (tracer->has_summary) {
		TRY(summary_count(&tracer->summary, item->task, 1, &thread));
		thread->major_faults += fault == FAULTS_MAJOR;
		thread->minor_faults += fault == FAULTS_MINOR;
	}
	if (!tracer->has_lines)
		return NULL;
	tracer->lines_left--;
	if (fault)
		return trace_fault_write(&tracer->writer, fault == FAULTS_MAJOR,
					 tracer->feed->session, item);
	return trace_event_write(&tracer->writer,
				 &tracer->calls.events.items[item->event->index].format,
				 tracer->feed->session, item);
}

static struct error *item_take(struct tracer *tracer, const struct item *item)
{
	bool is_sample = item->kind == ITEM_SAMPLE;
	const struct call *call;

	if (item->kind == ITEM_WAIT)
		return tracer->settings->output && tracer->writer.origin && tracer->has_lines ?
			       result_file_publish(&tracer->result) :
			       output_flush(&tracer->result.output);
	if (is_sample && item->task->pid == tracer->own_pid)
		return NULL;
	if (is_sample && !tracer->writer.origin) {
		tracer->writer.origin = tracer->feed->series_start ?: item->time;
		if (tracer->awaits_command)
			TRY(open_fds_inherit(&tracer->calls.tracees, item->task->pid,
					     tracer->takes_stdout));
	}
	tracer->awaits_command &= !item_is_loss(item);
	summary_set_origin(&tracer->summary, item->task->origin);
	TRY(calls_add(&tracer->calls, tracer->feed->session, item, &call));
	if (call)
		return call_take(tracer, call, item);
	if (is_sample && item->event->index < tracer->is_shown.count &&
	    tracer->is_shown.items[item->event->index])
		return event_take(tracer, item);
	return NULL;
}

static struct error *items_take(struct tracer *tracer)
{
	const struct trace_settings *settings = tracer->settings;
	const struct item *item;

	while (tracer->lines_left && !tracer->result.output.failure) {
		TRY(feed_next(tracer->feed, &item));
		if (!item)
			break;
		TRY(item_take(tracer, item));
	}
	for (const struct call *call;
	     tracer->lines_left && (call = calls_next_unended(&tracer->calls));)
		TRY(call_take(tracer, call, NULL));
	calls_describe(&tracer->calls, &tracer->feed->notes);
	notes_add_all(&tracer->feed->notes, &tracer->notes);
	summary_sort(&tracer->summary);
	if (!settings->json) {
		if (tracer->has_summary)
			call_summary_write(&tracer->summary, tracer->writer.arch,
					   settings->errno_summary, &tracer->result.output);
		return NULL;
	}
	if (tracer->has_lines)
		json_close(&tracer->json, ']');
	if (tracer->has_summary)
		call_summary_write_json(&tracer->summary, tracer->writer.arch, &tracer->json);
	return feed_end_json(tracer->feed, &tracer->json);
}

struct error *trace_run(void *data, struct invocation *invocation)
{
	struct trace_settings *settings = data;
	bool only_summary =
		!settings->with_summary &&
		(settings->only_summary || settings->errno_summary || settings->summary_mode);
	CLEANUP(tracer_free)
	struct tracer tracer = {
		settings,
		.writer = { .whole_times = settings->whole_times,
			    .kernel_frames = settings->kernel_frames },
		.summary.is_total = text_equal(settings->summary_mode ?: "", "total"),
		.has_lines = !only_summary,
		.has_summary = only_summary || settings->with_summary,
		.takes_stdout =
			settings->output ? path_is_stdout(settings->output) : settings->json,
		.own_pid = INT32_MIN,
		.lines_left = (uint64_t)settings->max_events ?: UINT64_MAX,
	};

	if (only_summary &&
	    (settings->only_failures || settings->min_duration_ms || settings->max_events))
		return error_hint(error_new(ERROR_USAGE, "--failure, --duration and --max-events "
							 "choose lines, and a summary has none"),
				  "-S shows both");
	settings->choice.syscalls |= tracer.has_summary;
	TRY(source_open(&tracer, invocation));
	TRY(query_open(&tracer, invocation->operands.count > 0));
	TRY(output_open(&tracer));
	TRY(result_file_finish(&tracer.result, items_take(&tracer)));
	return feed_finish(tracer.feed);
}
