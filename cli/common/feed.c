#include "cli/common/feed.h"

#include "capture/sample/sampling_parse.h"
#include "cli/common/capture_run.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "cli/common/sampling_run.h"
#include "kernel/permissions.h"
#include "render/report/json.h"
#include "session/bare_samples.h"
#include "session/event_kind.h"

#define AT(kind, member) OPTION_AT(kind, struct feed_options, member)

enum { TAG_RECORDS };

struct feed_state {
	struct feed feed;
	struct feed_needs needs;
	struct invocation *invocation;
	struct input *input;

	struct capture_run run;
	struct event_list events;
	struct plan plan;
	struct profiler *profiler;
	bool is_released, is_idle, is_stopped, is_finished, is_described;
};

const struct cli_option feed_source_options[] = {
	{ 'i', "input", "FILE",
	  "read this recording, or standard input for '-'; several, or a folder of them, are read "
	  "as one",
	  AT(CUSTOM, input.path), .parse = input_parse_path },
	{ 'f', "force", NULL, "also read a file that belongs to another user",
	  AT(FLAG, input.force) },
	{ 0, "since", "TIME", INPUT_SINCE_HELP, AT(TEXT, input.since) },
	{ 0, "host", "NAME,...", INPUT_HOST_HELP, AT(TEXT, input.hosts) },
	{ 'm', "mmap-pages", "SIZE", "live, the size of each ring, in pages or with B, K, M or G",
	  AT(CUSTOM, tuning.ring_size), .parse = option_parse_ring_size },
	{ 0, "symfs", "DIRECTORY", "look for binaries and debug files below this directory",
	  AT(TEXT, input.symfs) },
	{ 0, "kallsyms", "FILE", "take the kernel's names from this copy of /proc/kallsyms",
	  AT(TEXT, input.kallsyms) },
	{ 'k', "vmlinux", "FILE", "take the kernel's names from this image",
	  AT(TEXT, input.vmlinux) },
	{ 0 },
};

const struct cli_option feed_target_options[] = {
	{ 'a', "all-cpus", NULL, "trace every CPU, live", AT(FLAG, capture.all_cpus) },
	{ 'C', "cpu", "CPUS", "only these CPUs, as in 0-3,8", AT(TEXT, capture.cpus) },
	{ 'p', "pid", "PID,...", "only these processes", AT(TEXT, capture.pids) },
	{ 't', "tid", "TID,...", "only these threads", AT(TEXT, capture.tids) },
	{ 'G', "cgroup", "NAME", "only the tasks of this cgroup, live",
	  AT(LIST, capture.events.cgroups) },
	{ 0 },
};

const struct cli_option feed_parent_options[] = {
	{ 'i', "input", "FILE",
	  "read this recording, or standard input for '-'; several, or a folder of them, are read "
	  "as one",
	  AT(CUSTOM, input.path), .parse = input_parse_path },
	{ 'f', "force", NULL, "also read a file that belongs to another user",
	  AT(FLAG, input.force) },
	{ 0, "kallsyms", "FILE", "take the kernel's names from this copy of /proc/kallsyms",
	  AT(TEXT, input.kallsyms) },
	{ 0, "vmlinux", "FILE", "take the kernel's names from this image",
	  AT(TEXT, input.vmlinux) },
	{ 'v', "verbose", NULL, "'tacho script' prints the events", REFUSED },
	{ 'D', "dump-raw-trace", NULL, "'tacho script' prints the events", REFUSED },
	{ 0 },
};

static struct feed_state *state_of(struct feed *feed)
{
	return CONTAINER_OF(feed, struct feed_state, feed);
}

/* Without this check the events would fall back to user space, where no tracepoint is ever hit. */
static struct error *privilege_check(const struct feed_needs *needs, bool is_own_tasks)
{
	struct permissions permissions = permissions_read();
	int allowed = needs->open_to_owner && is_own_tasks ? 1 : -1;

	if (permissions.perfmon || permissions.paranoid <= allowed)
		return NULL;
	return error_hint(error_new(ERROR_PERMISSION,
				    "'tacho %s' needs the kernel's tracepoints, which "
				    "kernel.perf_event_paranoid = %d closes to this user",
				    needs->command, permissions.paranoid),
			  "run it as root or with CAP_PERFMON, or: sudo sysctl "
			  "kernel.perf_event_paranoid=%d",
			  allowed);
}

struct error *feed_prepare_capture(const struct feed_needs *needs, bool has_command,
				   struct capture_options *capture,
				   struct sampling_options *sampling)
{
	struct event_options *events = &capture->events;
	bool has_tasks = capture->pids || capture->tids;

	capture->all_cpus |= needs->whole_machine && !has_tasks;
	TRY(privilege_check(needs, has_tasks || (has_command && !capture->all_cpus &&
						 !capture->cpus && !events->cgroups.texts.count)));
	if (needs->events)
		TRY(vector_push(&events->list,
				(struct event_option){ EVENT_OPTION_NAMES, needs->events }));
	if (needs->events && needs->excludes_self)
		TRY(vector_push(&events->list, (struct event_option){ EVENT_OPTION_NOT_SELF }));
	events->sources_before_cgroups = 0; /* so that a cgroup applies to every event */
	if (needs->stacks && sampling->call_graph.mode == CALL_GRAPH_NONE)
		sampling->call_graph.mode = CALL_GRAPH_UNWIND;
	return NULL;
}

static struct error *events_parse(struct feed_state *state, const struct feed_options *options)
{
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;

	TRY(capture_options_catalogue(&options->capture, &state->run.notes, &catalogue));
	TRY(capture_options_events(&options->capture, catalogue, &state->events));
	return sampling_add_events(&options->sampling, catalogue, &state->events);
}

static struct error *live_open(struct feed_state *state, struct feed_options *options)
{
	const struct operands *operands = &state->invocation->operands;
	const struct input_options *input = &options->input;
	struct capture_run *run = &state->run;

	TRY(feed_prepare_capture(&state->needs, operands->count > 0, &options->capture,
				 &options->sampling));
	TRY(capture_run_open(run, &options->capture, operands->words));
	run->launching.output_to_error = state->needs.stdout_is_taken;
	TRY(events_parse(state, options));
	TRY(sampling_run_plan(run, &state->events, &options->sampling, &state->plan));
	TRY(profiler_open(
		&state->plan,
		&(struct profiler_options){ .events = &state->events, .tuning = options->tuning },
		&state->profiler));
	TRY(profiler_start(state->profiler, &(struct session_options){
						    .objects = { .symfs = input->symfs,
								 .kallsyms = input->kallsyms,
								 .vmlinux = input->vmlinux },
						    .skip_stacks = !state->needs.stacks,
						    .owner_counts_samples = state->needs.skip_names,
						    .max_stack = (uint32_t)input->max_stack,
					    }));
	state->feed = (struct feed){ state->profiler->recording, state->profiler->session, true };
	return loop_watch_fd(run->loop, TAG_RECORDS, state->profiler->fd);
}

static struct error *recording_open(struct feed_state *state, struct feed_options *options)
{
	struct filter_options *filter = &options->input.filter;

	filter->cpus = filter->cpus ?: options->capture.cpus;
	filter->pids = filter->pids ?: options->capture.pids;
	filter->tids = filter->tids ?: options->capture.tids;
	TRY(input_open_file(&options->input, &state->input));
	bool has_stacks = false, has_faults = false;
	vector_each(event, &state->input->source->recording->events) {
		has_stacks |= recorded_has_stacks(*event);
		/* A page fault is shown with its function. */
		has_faults |= (*event)->attr.type == PERF_TYPE_SOFTWARE &&
			      (*event)->attr.sample_type & PERF_SAMPLE_ADDR;
	}
	state->needs.skip_names |= state->needs.shallow_stacks && !has_stacks && !has_faults;
	TRY(input_start(state->input,
			(struct input_needs){ .skip_stacks = !state->needs.stacks,
					      .streams = state->needs.streams,
					      .skip_lines = true,
					      .keeps_all_times = state->needs.keeps_all_times,
					      .skip_names = state->needs.skip_names }));
	if ((state->needs.skip_names || state->needs.reads_chains) && !state->input->series)
		TRY(session_skip_code(state->input->session));
	state->feed = (struct feed){ state->input->source->recording, state->input->session };
	state->feed.time = state->input->time;
	if (state->input->series)
		state->feed.series_start = state->feed.recording->first_sample_time;
	return NULL;
}

/* What only a live run can mean, or NULL. */
static const char *live_request(const struct feed_options *options,
				const struct invocation *invocation)
{
	if (invocation->operands.count > 0)
		return "a command";
	if (options->capture.events.cgroups.texts.count)
		return "--cgroup";
	return options->capture.all_cpus ? "--all-cpus" : NULL;
}

bool feed_is_live(const struct feed_options *options, const struct feed_needs *needs,
		  const struct invocation *invocation)
{
	const struct capture_options *capture = &options->capture;

	return !options->input.path && (live_request(options, invocation) || capture->pids ||
					capture->tids || capture->cpus || !needs->reads_by_default);
}

struct error *feed_open(struct feed_options *options, const struct feed_needs *needs,
			struct invocation *invocation, struct feed **result)
{
	const char *request = live_request(options, invocation);
	bool is_live = feed_is_live(options, needs, invocation);

	if (request && !is_live)
		return error_hint(error_new(ERROR_USAGE, "%s does not go with --input", request),
				  "either trace live, or read a recording");
	if (options->tuning.ring_size && !is_live)
		return error_new(ERROR_USAGE, "--mmap-pages is only for tracing live");
	if (is_live && (options->input.since || options->input.hosts ||
			(options->input.filter.time && !needs->keeps_all_times)))
		return error_new(ERROR_USAGE, "%s is only for a recording, which -i names",
				 options->input.since ? "--since" :
				 options->input.hosts ? "--host" :
							"--time");
	struct feed_state *state = calloc(1, sizeof(*state));
	TRY_ALLOCATE(state);
	AUTO(feed_close) struct feed *feed = &state->feed;
	state->needs = *needs;
	state->invocation = invocation;
	TRY(is_live ? live_open(state, options) : recording_open(state, options));
	*result = TAKE(feed);
	return NULL;
}

static struct error *generation_renew(struct feed_state *state)
{
	AUTO(session_close) struct session *old = NULL;

	if (!profiler_is_over_budget(state->profiler, state->feed.query_size))
		return NULL;
	struct error *error = profiler_rotate(state->profiler, &old);
	state->feed.session = state->profiler->session;
	state->feed.query_size = 0;
	if (error || !state->needs.rotated)
		return error;
	return state->needs.rotated(state->needs.context, old);
}

/* Sleeps until there are records, or the run is over. */
static struct error *records_await(struct feed_state *state)
{
	struct wake wake = { .kind = WAKE_EXIT };

	while (!state->is_stopped && wake.kind != WAKE_READABLE) {
		TRY(capture_run_next(&state->run, &wake));
		TRY(sampling_run_follow(state->profiler, &wake));
		state->is_stopped = wake.kind == WAKE_EXIT;
	}
	if (state->is_stopped)
		TRY(profiler_stop(state->profiler, capture_run_command_time(&state->run)));
	profiler_collect(state->profiler);
	state->is_idle = false;
	return NULL;
}

static void run_finish(struct feed_state *state, bool has_failed)
{
	if (!state->is_released || state->is_finished)
		return;
	state->is_finished = true;
	capture_run_finish(&state->run);
	state->invocation->status = capture_run_status(&state->run, has_failed);
}

static struct error *live_next(struct feed_state *state, const struct item **item)
{
	if (!state->is_released) {
		state->is_released = true;
		TRY(capture_run_release(&state->run));
	}
	do {
		if (state->is_idle)
			TRY(records_await(state));
		TRY(profiler_next(state->profiler, item));
		state->is_idle = (*item)->kind == ITEM_WAIT;
		if (state->is_idle || (*item)->kind == ITEM_PAUSE)
			TRY(generation_renew(state));
	} while ((*item)->kind == ITEM_PAUSE);
	if ((*item)->kind == ITEM_END) {
		*item = NULL;
		run_finish(state, false);
	}
	return NULL;
}

/* A loss or an exit matters to a query whichever task and CPU its record is stamped with. */
static struct error *recording_next(struct input *input, const struct item **item)
{
	for (;;) {
		TRY(session_next(input->session, item));
		if ((*item)->kind == ITEM_RECORD)
			return NULL;
		if ((*item)->kind == ITEM_END)
			break;
		if ((*item)->kind != ITEM_SAMPLE)
			continue;
		if (++input->items_passed % 4096 == 0)
			progress_update(&input->progress, input->source->position,
					input->source->size);
		TRY(filter_judge(input->filter, *item, &input->verdict));
		if (input->verdict == FILTER_KEPT)
			return NULL;
	}
	progress_clear(&input->progress);
	*item = NULL;
	return NULL;
}

struct error *feed_next(struct feed *feed, const struct item **item)
{
	struct feed_state *state = state_of(feed);

	TRY(state->input ? recording_next(state->input, item) : live_next(state, item));
	feed->session->quality.samples +=
		state->needs.skip_names && *item && (*item)->kind == ITEM_SAMPLE;
	return NULL;
}

struct error *feed_check_output(struct feed *feed, const char *path)
{
	const struct feed_state *state = state_of(feed);

	if (!state->input)
		return result_file_check_command(path, state->invocation->operands.words);
	return input_check_result(state->input, path);
}

static struct error *feed_describe(struct feed_state *state)
{
	struct quality *quality = &state->feed.session->quality;

	if (state->is_described)
		return NULL;
	state->is_described = true;
	if (state->needs.shallow_stacks || state->needs.skip_names) {
		memset(quality->stack_ends, 0, sizeof(quality->stack_ends));
		quality->stack_ends[STACK_WHOLE] = quality->samples;
	}
	return state->input ? input_describe(state->input, &state->feed.notes) :
			      quality_describe(state->feed.session, &state->feed.notes);
}

struct error *feed_end_json(struct feed *feed, struct json_writer *json)
{
	struct feed_state *state = state_of(feed);
	AUTO_NOTES struct notes notes = { 0 };

	TRY(feed_describe(state));
	if (state->input)
		input_note_damage(state->input, &notes);
	notes_add_all(&notes, &state->run.notes);
	notes_add_all(&notes, &feed->notes);
	notes_write_json(&notes, json);
	json_close(json, '}');
	output_char(json->output, '\n');
	return NULL;
}

struct error *feed_finish(struct feed *feed)
{
	struct feed_state *state = state_of(feed);

	TRY(feed_describe(state));
	message_notes(&feed->notes);
	return state->input ? input_damage(state->input) : NULL;
}

void feed_close(struct feed *feed)
{
	if (!feed)
		return;
	struct feed_state *state = state_of(feed);

	run_finish(state, true);
	notes_free(&feed->notes);
	input_close(state->input);
	profiler_close(state->profiler);
	capture_run_close(&state->run);
	plan_free(&state->plan);
	event_list_free(&state->events);
	free(state);
}

void feed_options_free(struct feed_options *options)
{
	capture_options_free(&options->capture);
}
