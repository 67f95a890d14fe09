#include "recorder/recorder.h"

#include "base/clock.h"
#include "recorder/trace_store.h"

#define CHECKPOINT_PERIOD (100 * MILLISECOND)

enum { ITEMS_BETWEEN_CHECKS = 256 };

struct recorder {
	struct recorder_options options;
	const struct plan *plan;
	struct profiler *profiler;
	struct rotation files;
	struct trace_store trace;

	uint64_t extra_size; /* of the file besides its records, as of the last pause */
	bool is_full;
	bool has_new_records; /* since the last checkpoint */
	uint64_t checkpoint_due, switch_due;
	struct losses earlier_losses; /* as of the last file that was finished */
};

struct error *recorder_open(struct plan *plan, const struct event_list *events,
			    const struct recorder_options *options, struct recorder **result)
{
	AUTO(recorder_close) struct recorder *recorder = calloc(1, sizeof(*recorder));

	TRY_ALLOCATE(recorder);
	recorder->options = *options;
	recorder->plan = plan;
	TRY(rotation_open(&recorder->files, &options->files));
	TRY(profiler_open(plan, &(struct profiler_options){ events, options->tuning },
			  &recorder->profiler));
	TRY(rotation_describe(&recorder->files, recorder->profiler->recording, options->sampling));
	TRY(trace_store_open(&recorder->trace, plan, recorder->profiler, &recorder->files));
	*result = TAKE(recorder);
	return NULL;
}

struct error *recorder_start(struct recorder *recorder)
{
	struct session_options options = {
		.objects = { .vmlinux = recorder->options.vmlinux,
			     .saves_no_build_ids = recorder->files.no_build_ids },
		.whole_groups = true,
	};

	recorder->files.recording.extras.start_time = plan_now(recorder->plan);
	return profiler_start(recorder->profiler, &options);
}

struct error *recorder_commit(struct recorder *recorder)
{
	recorder->switch_due = clock_now() + recorder->options.switch_period;
	return rotation_start(&recorder->files);
}

struct profiler *recorder_profiler(const struct recorder *recorder)
{
	return recorder->profiler;
}

static uint64_t file_size(const struct recorder *recorder)
{
	return writer_size(recorder->files.writer) + recorder->extra_size;
}

/* The size at which the file ends the recording; UINT64_MAX if there is none. */
static uint64_t full_size(const struct recorder *recorder)
{
	uint64_t max = recorder->options.max_size;

	return max ? max - MIN(max, recorder->files.earlier_size) : UINT64_MAX;
}

/* The same for a switch. A file that opens with many mappings still gets room for samples. */
static uint64_t switch_size(const struct recorder *recorder)
{
	uint64_t size = recorder->options.switch_size;

	return size ? MAX(size, recorder->files.opening_size + size / 2) : UINT64_MAX;
}

bool recorder_is_full(const struct recorder *recorder)
{
	return recorder->is_full;
}

static struct error *item_store(struct recorder *recorder, const struct item *item)
{
	recorder->is_full |= file_size(recorder) >= full_size(recorder);
	if (recorder->is_full)
		return NULL;
	recorder->has_new_records = true;
	if (item->kind == ITEM_RECORD)
		TRY(trace_store_follow(&recorder->trace, item));
	return rotation_add_item(&recorder->files, recorder->profiler->session, item);
}

static struct error *file_finish(struct recorder *recorder, struct stored_file *file)
{
	struct losses so_far = profiler_losses(recorder->profiler);
	struct losses own = losses_since(so_far, recorder->earlier_losses);
	AUTO_NOTES struct notes notes = { 0 };

	if (recorder->plan->options.notes)
		notes_add_all(&notes, recorder->plan->options.notes);
	losses_describe(&own, recorder->files.samples, &notes);
	quality_describe_stages(recorder->profiler->session, &notes);
	recorder->earlier_losses = so_far;
	return rotation_finish(&recorder->files, recorder->profiler->session, &notes, file);
}

/* Each file begins a generation, so that it gets only the names of its own samples. */
static struct error *file_switch(struct recorder *recorder)
{
	struct recording_extras *extras = &recorder->files.recording.extras;
	struct stored_file file;

	extras->end_time = plan_now(recorder->plan);
	TRY(file_finish(recorder, &file));
	extras->start_time = extras->end_time;
	TRY(profiler_rotate(recorder->profiler, NULL));
	TRY(rotation_continue(&recorder->files, recorder->profiler->session));
	TRY(trace_store_begin_file(&recorder->trace));
	recorder->extra_size = recorder->files.header_size;
	if (recorder->options.file_switched)
		recorder->options.file_switched(recorder->options.context, &file);
	return NULL;
}

static struct error *checkpoint(struct recorder *recorder)
{
	uint64_t period = recorder->options.tuning.flush_period ?: CHECKPOINT_PERIOD;

	/* Half, so that a wake which comes a moment early does not leave the work to the next. */
	recorder->checkpoint_due = clock_now() + period / 2;
	if (!recorder->has_new_records)
		return NULL;
	recorder->has_new_records = false;
	TRY(writer_end_round(recorder->files.writer));
	return writer_checkpoint(recorder->files.writer);
}

static struct error *checkpoint_if_due(struct recorder *recorder)
{
	return clock_now() >= recorder->checkpoint_due ? checkpoint(recorder) : NULL;
}

static uint64_t size_limit(const struct recorder *recorder)
{
	return MIN(full_size(recorder), switch_size(recorder));
}

/* Names count toward a limit, so with one they are taken as the samples come. */
static struct error *size_update(struct recorder *recorder)
{
	struct rotation *files = &recorder->files;
	struct session *session = recorder->profiler->session;

	if (size_limit(recorder) == UINT64_MAX)
		return NULL;
	TRY(rotation_keep_names(files, session));
	if (rotation_size(files, session) >= size_limit(recorder))
		TRY(name_store_merge(files->names));
	recorder->extra_size = rotation_size(files, session) - writer_size(files->writer);
	recorder->is_full = file_size(recorder) >= full_size(recorder);
	return NULL;
}

/* Only while the pipeline is empty does the process tracker agree with what has been written. */
static struct error *pause_use(struct recorder *recorder)
{
	TRY(size_update(recorder));
	if (file_size(recorder) >= switch_size(recorder) &&
	    (recorder->files.samples || recorder->trace.file_has_trace) && !recorder->is_full)
		return file_switch(recorder);
	if (!profiler_is_over_budget(recorder->profiler, 0))
		return NULL;
	TRY(rotation_keep(&recorder->files, recorder->profiler->session));
	return profiler_rotate(recorder->profiler, NULL);
}

static struct error *queue_process(struct recorder *recorder)
{
	profiler_collect(recorder->profiler);
	TRY(trace_store_write(&recorder->trace, full_size(recorder), &recorder->has_new_records));
	/* Samples that are not written must not bring names either. */
	for (size_t count = 1; !recorder->is_full; count++) {
		const struct item *item;
		uint64_t limit = size_limit(recorder);

		/* A sample may bring many times its own size in names. */
		recorder->profiler->max_bytes = (limit - MIN(limit, file_size(recorder))) / 32 + 1;
		TRY(profiler_next(recorder->profiler, &item));
		if (item->kind == ITEM_END)
			return NULL;
		if (item->kind == ITEM_WAIT)
			return pause_use(recorder);
		TRY(item->kind == ITEM_PAUSE ? pause_use(recorder) : item_store(recorder, item));
		if (count % ITEMS_BETWEEN_CHECKS == 0)
			TRY(checkpoint_if_due(recorder));
	}
	return NULL;
}

struct error *recorder_work(struct recorder *recorder)
{
	uint64_t period = recorder->options.switch_period, now = clock_now();

	if (period && now >= recorder->switch_due) {
		recorder->switch_due += ((now - recorder->switch_due) / period + 1) * period;
		return recorder_switch_file(recorder);
	}
	TRY(queue_process(recorder));
	return checkpoint_if_due(recorder);
}

struct error *recorder_snapshot(struct recorder *recorder)
{
	TRY(profiler_flush(recorder->profiler));
	TRY(queue_process(recorder));
	return checkpoint(recorder);
}

struct error *recorder_switch_file(struct recorder *recorder)
{
	TRY(recorder_snapshot(recorder));
	return recorder->is_full ? NULL : file_switch(recorder);
}

struct error *recorder_stop(struct recorder *recorder, uint64_t command_time)
{
	recorder->files.recording.extras.end_time = plan_now(recorder->plan);
	TRY(profiler_stop(recorder->profiler, command_time));
	TRY(queue_process(recorder));
	return checkpoint(recorder);
}

struct error *recorder_finish(struct recorder *recorder, struct stored_file *file,
			      struct notes *quality)
{
	TRY(file_finish(recorder, file));
	trace_store_describe(&recorder->trace, file->path, quality);
	return quality_describe(recorder->profiler->session, quality);
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	rotation_close(&recorder->files);
	profiler_close(recorder->profiler);
	trace_store_free(&recorder->trace);
	free(recorder);
}
