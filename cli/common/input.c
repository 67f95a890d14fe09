#include "cli/common/input.h"

#include <sys/stat.h>

#include "analysis/clock_times.h"
#include "analysis/events.h"
#include "analysis/wait.h"
#include "base/text.h"
#include "cli/common/input_series.h"
#include "cli/common/message.h"
#include "cli/common/result_file.h"
#include "perfdata/read/reader.h"
#include "session/redaction.h"
#include "session/stages/weight.h"

#define AT(kind, member) OPTION_AT(kind, struct input_options, member)

/* Between two looks at the clock. */
enum { PROGRESS_STRIDE = 256, SCAN_BATCH = 256 };

struct error *input_parse_path(void *path, const char *value)
{
	static struct arena arena; /* lasts as long as argv */
	struct input_options *options = CONTAINER_OF(path, struct input_options, path);
	struct input_path **last = &options->more_paths;

	if (!options->path) {
		options->path = value;
		return NULL;
	}
	while (*last)
		last = &(*last)->next;
	TRY_ALLOCATE(*last = arena_new(&arena, struct input_path));
	(*last)->path = value;
	return NULL;
}

const struct cli_option input_file_options[] = {
	{ 'i', "input", "FILE",
	  "read this recording, or standard input for '-' (default: a pipe on standard input, or "
	  "else perf.data); several, or a folder of them, are read as one",
	  AT(CUSTOM, path), .parse = input_parse_path },
	{ 'f', "force", NULL, "also read a file that belongs to another user", AT(FLAG, force) },
	{ 0 },
};

const struct cli_option input_filter_options[] = {
	{ 'c', "comms", "NAME,...", "only threads with these names; file://PATH lists more",
	  AT(TEXT, filter.comms) },
	{ 'd', "dsos", "NAME,...", "only samples taken in these objects, by name or by path",
	  AT(TEXT, filter.dsos) },
	{ 'S', "symbols", "NAME,...", "only samples taken in these functions",
	  AT(TEXT, filter.symbols) },
	{ 'C', "cpu", "CPUS", "only samples taken on these CPUs, as in 0-3,8",
	  AT(TEXT, filter.cpus) },
	{ 0, "pid", "PID,...", "only these processes", AT(TEXT, filter.pids) },
	{ 0, "tid", "TID,...", "only these threads", AT(TEXT, filter.tids) },
	{ 0, "time", "SPANS",
	  "only these times: START,STOP in seconds or as in 23:05,23:06, or shares of the "
	  "recording "
	  "such as 10%/2 (the second tenth) and 30%-40%",
	  AT(TEXT, filter.time) },
	{ 0, "since", "TIME", INPUT_SINCE_HELP, AT(TEXT, since) },
	{ 0, "host", "NAME,...", INPUT_HOST_HELP, AT(TEXT, hosts) },
	{ 0 },
};

const struct cli_option input_name_options[] = {
	{ 0, "symfs", "DIRECTORY", "look for binaries and debug files below this directory",
	  AT(TEXT, symfs) },
	{ 0, "kallsyms", "FILE", "take the kernel's names from this copy of /proc/kallsyms",
	  AT(TEXT, kallsyms) },
	{ 'k', "vmlinux", "FILE", "take the kernel's names and lines from this image",
	  AT(TEXT, vmlinux) },
	{ 0, "demangle", NULL, "show C++ and Rust names as they are written (the default)",
	  AT(CHOICE, demangle) },
	{ 0, "debuginfod", NULL,
	  "ask the servers of DEBUGINFOD_URLS for missing files (the default)",
	  AT(CHOICE, debuginfod) },
	{ 0 },
};

const struct cli_option input_stack_options[] = {
	{ 0, "max-stack", "FRAMES", "keep only the innermost frames of each stack (default: all)",
	  AT(INTEGER, max_stack), .minimum = 1, .maximum = INT32_MAX },
	{ 0, "inline", NULL, "show inlined functions as frames of their own (the default)",
	  AT(CHOICE, inlines) },
	{ 0 },
};

const struct cli_option input_weight_options[] = {
	{ 0, "weight", "FIELD",
	  "weigh each sample by this integer field of its tracepoint or probe, such as a size",
	  AT(TEXT, weight) },
	{ 0 },
};

static struct error *reader_open_as(const struct input_options *options, struct reader **reader)
{
	return reader_open(options->path,
			   &(struct reader_options){ .force = options->force,
						     .keeps_trace = options->keeps_trace },
			   reader);
}

struct error *input_open_file(const struct input_options *options, struct input **input)
{
	AUTO(input_close) struct input *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->options = options;
	TRY(input_is_series(options) ? input_open_series(made) :
				       reader_open_as(options, &made->reader));
	made->name = made->name ?: made->reader->name;
	made->source = &made->reader->source;
	TRY(made->series ? NULL : input_check_host(made));
	*input = TAKE(made);
	return NULL;
}

static void span_widen(struct time_span *span, uint64_t first, uint64_t last)
{
	span->first = span->last ? MIN(span->first, first) : first;
	span->last = MAX(span->last, last);
}

static void extent_widen(struct time_span *extent, const struct source_record *record)
{
	uint64_t start = record->time;
	struct sample sample;

	if (record->record->type != PERF_RECORD_SAMPLE)
		return;
	if (record->event && recorded_is_wait(record->event) &&
	    sample_decode(record->record, &record->event->attr, &sample))
		start -= MIN(sample.period, start);
	span_widen(extent, start, record->time);
}

static bool input_is_stream(const struct input *input)
{
	struct stat status;

	return stat(input->name, &status) < 0 ||
	       !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

/* Damage ends the scan as it will end the real reading, which reports it. */
static struct error *extent_scan(const struct input *input, struct time_span *extent)
{
	AUTO(reader_close) struct reader *reader = NULL;
	struct source_record records[SCAN_BATCH];
	size_t count;

	if (input_is_stream(input))
		return error_hint(
			error_new(ERROR_FAILED, "the length of a stream is not known in advance"),
			"give --time in seconds, or save the recording to a file first");
	TRY(reader_open_as(input->options, &reader));
	for (struct source *source = &reader->source; !source->ended;) {
		if (error_discard(source->read(source, records, SCAN_BATCH, &count)))
			break;
		for (size_t i = 0; i < count; i++)
			extent_widen(extent, &records[i]);
		source->release(source, count);
	}
	return NULL;
}

/* A header has the times of the first and last samples, but a wait begins before its sample. */
static bool header_has_extent(const struct input *input)
{
	const struct recording *recording = input->source->recording;

	vector_each(event, &recording->events) {
		if (recorded_is_wait(*event) && !input_is_stream(input))
			return false;
	}
	return recording->last_sample_time > recording->first_sample_time;
}

static struct error *file_resolve_time(struct input *input)
{
	const struct recording *recording = input->source->recording;
	const struct recorded_clock *clock = &recording->clock;
	const char *time = input->options->filter.time;

	input->extent =
		(struct time_span){ recording->first_sample_time, recording->last_sample_time };
	if (time_text_has_clock(time) && recording->extras.end_time) {
		span_widen(&input->extent, recording->extras.start_time,
			   recording->extras.end_time);
	} else if ((time_spans_are_relative(time) ||
		    (time_text_has_clock(time) && clock->wall_time)) &&
		   !header_has_extent(input)) {
		input->extent = (struct time_span){ 0 };
		TRY(extent_scan(input, &input->extent));
	}
	return input_resolve_time(input, clock->wall_time ? clock->wall_time - clock->time : 0,
				  input->name);
}

static struct error *input_open_filter(struct input *input)
{
	struct filter_options options = input->options->filter;

	TRY(input->series ? NULL : file_resolve_time(input));
	options.time = input->needs.keeps_all_times ? NULL : input->time;
	return filter_open(&options, input->session, input->extent, &input->filter);
}

static const char *filter_value(const struct input_options *options,
				const struct cli_option *option)
{
	return *(const char *const *)((const char *)options + option->offset);
}

/* Only the options' names: their values may name what another filter has left out. */
static void filters_write(const struct input *input, struct output *output)
{
	for (const struct cli_option *option = input_filter_options; option->name; option++) {
		if (filter_value(input->options, option))
			output_format(output, "%s--%s", output->size ? ", " : "", option->name);
	}
	if (input->needs.event)
		output_format(output, "%s--event", output->size ? ", " : "");
}

static void filters_note(const struct input *input, struct notes *notes)
{
	AUTO_OUTPUT struct output filters = { 0 };

	if (!input->is_excerpt)
		return;
	filters_write(input, &filters);
	notes_add(notes, NULL, "this is a part of the recording, filtered by %s",
		  output_string(&filters));
}

bool input_has_filters(const struct input_options *options)
{
	for (const struct cli_option *option = input_filter_options; option->name; option++) {
		if (filter_value(options, option))
			return true;
	}
	return false;
}

struct error *input_check_single(const struct input *input, const char *result)
{
	if (!input->series)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "%s takes one file, and not a series", result),
			  "give it one -i, such as '%s'", input->reader->name);
}

struct error *input_check_result(const struct input *input, const char *path)
{
	const struct filter_options *filter = &input->options->filter;
	const char *lists[] = { filter->comms, filter->dsos, filter->symbols };

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		AUTO_FREE char *copy = strdup(lists[i] ?: "");

		TRY_ALLOCATE(copy);
		for (char *rest = copy; rest;)
			TRY(result_file_check(path, text_after(strsep(&rest, ","), "file://")));
	}
	TRY(result_file_check(path, input->options->kallsyms));
	vector_each(file, &input->files.list)
		TRY(result_file_check(path, file->path));
	return result_file_check(path, input->name);
}

struct error *input_start(struct input *input, struct input_needs needs)
{
	const struct input_options *options = input->options;
	AUTO_OUTPUT struct output filters = { 0 };

	/* Only tacho's own recordings have such frames. */
	if (needs.language_stacks && input->source->recording->extras.present)
		needs.skip_stacks = false;

	struct session_options session = {
		.objects = { .symfs = options->symfs,
			     .kallsyms = options->kallsyms,
			     .vmlinux = options->vmlinux,
			     .no_debuginfod = options->debuginfod == CHOICE_NO,
			     .wants_lines = options->inlines == CHOICE_YES,
			     .watch_download = progress_of_download },
		.skip_stacks = needs.skip_stacks,
		.whole_groups = needs.whole_groups,
		.max_stack = (uint32_t)options->max_stack,
		.preload = !needs.skip_stacks && !needs.skip_lines &&
					   choice_or(options->inlines, true) ?
				   NAMES_SOURCE :
				   NAMES_FUNCTIONS,
		.mangled = !choice_or(options->demangle, true),
	};

	input->needs = needs;
	filters_write(input, &filters);
	TRY(output_flush(&filters));
	session.owner_counts_samples = input->is_excerpt = needs.is_passed_on && filters.size > 0;
	if (needs.skip_names) {
		session.preload = NAMES_NONE;
		session.owner_counts_samples = true;
	}
	if (!needs.streams)
		input->progress = progress_start(text_base_name(input->name));
	TRY(session_open(input->source, &session, &input->session));
	if (options->weight)
		TRY(weight_add_stage(input->session, options->weight));
	return input_open_filter(input);
}

struct error *input_open(const struct input_options *options, struct input_needs needs,
			 struct input **input)
{
	AUTO(input_close) struct input *made = NULL;

	TRY(input_open_file(options, &made));
	TRY(input_start(made, needs));
	*input = TAKE(made);
	return NULL;
}

/* A file of tacho's may open with the execs of an earlier file of its series. */
static void seen_widen(struct input *input, const struct item *item)
{
	uint32_t type = item->record->type;
	bool is_event = type == PERF_RECORD_SAMPLE || type == PERF_RECORD_EXIT ||
			(type == PERF_RECORD_COMM && !input->source->recording->extras.present);

	if (is_event && item->time)
		span_widen(&input->seen, item_is_wait(item) ? wait_start(item) : item->time,
			   item->time);
}

uint64_t input_duration(const struct input *input, struct time_span *span)
{
	const struct recording_extras *extras = &input->source->recording->extras;
	struct time_span whole = input->seen;
	uint64_t duration = 0;

	if (extras->start_time)
		span_widen(&whole, extras->start_time, MAX(extras->start_time, extras->end_time));
	*span = (struct time_span){ whole.first, whole.first };
	for (uint64_t start = whole.first, end = whole.last;
	     time_spans_clip(filter_times(input->filter), &start, &end);
	     start = end, end = whole.last) {
		*span = (struct time_span){ duration ? span->first : start, end };
		duration += end - start;
	}
	return duration;
}

struct error *input_judge(struct input *input, const struct item *item)
{
	const struct recording *recording = input->source->recording;

	seen_widen(input, item);
	TRY(filter_judge(input->filter, item, &input->verdict));
	if (item->kind != ITEM_SAMPLE || input->verdict != FILTER_KEPT)
		return NULL;
	for (size_t i = input->chosen_events.count; i <= item->event->index; i++)
		TRY(vector_push(&input->chosen_events,
				event_is_chosen(recording, recording->events.items[i],
						input->needs.event)));
	if (!input->chosen_events.items[item->event->index])
		input->verdict = FILTER_HIDDEN;
	if (input->verdict != FILTER_KEPT || !input->is_excerpt)
		return NULL;
	TRY(vector_extend(&input->kept_tasks, (size_t)item->task->id + 1));
	input->kept_tasks.items[item->task->id] = true;
	return quality_count_sample(input->session, item);
}

struct error *input_next(struct input *input, const struct item **item)
{
	const struct input_needs *needs = &input->needs;

	*item = filter_next_part(input->filter);
	if (*item)
		return NULL;
	for (;;) {
		TRY(session_next(input->session, item));
		if ((*item)->kind == ITEM_END)
			break;
		if (++input->items_passed % PROGRESS_STRIDE == 0)
			progress_update(&input->progress, input->source->position,
					input->source->size);
		if ((*item)->kind != ITEM_SAMPLE &&
		    !(needs->records && (*item)->kind == ITEM_RECORD &&
		      ((*item)->record->type != SOURCE_RECORD_BREAK || needs->breaks)))
			continue;
		TRY(input_judge(input, *item));
		if (input->verdict == FILTER_KEPT ||
		    (input->verdict == FILTER_HIDDEN && needs->hidden)) {
			*item = filter_first_part(input->filter, *item);
			return NULL;
		}
	}
	progress_clear(&input->progress);
	*item = NULL;
	return NULL;
}

static struct error *input_redact(const struct input *input, struct notes *notes)
{
	return notes_redact(notes, input->session, input->kept_tasks.items,
			    input->kept_tasks.count);
}

struct error *input_describe(struct input *input, struct notes *notes)
{
	filters_note(input, notes);
	reader_add_notes(input->reader, notes);
	TRY(quality_describe(input->session, notes));
	notes_sort(notes);
	return input->is_excerpt ? input_redact(input, notes) : NULL;
}

struct error *input_describe_excerpt(const struct input *input, struct notes *notes)
{
	filters_note(input, notes);
	notes_add_all(notes, &input->source->recording->extras.notes);
	return input_redact(input, notes);
}

void input_note_damage(const struct input *input, struct notes *notes)
{
	const struct error *damage = input->session->damage;

	if (damage)
		notes_add_as(notes, NOTE_LOSS, damage->hint, "%s", damage->message);
}

struct error *input_damage(struct input *input)
{
	return TAKE(input->session->damage);
}

struct error *input_finish(struct input *input)
{
	AUTO_NOTES struct notes notes = { 0 };

	TRY(input_describe(input, &notes));
	message_notes(&notes);
	return input_damage(input);
}

void input_close(struct input *input)
{
	if (!input)
		return;
	progress_clear(&input->progress);
	vector_free(&input->chosen_events);
	vector_free(&input->kept_tasks);
	filter_close(input->filter);
	session_close(input->session);
	if (input->series)
		series_close(input->series);
	else
		reader_close(input->reader);
	series_files_free(&input->files);
	output_free(&input->seconds);
	free(input);
}
