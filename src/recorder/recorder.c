#include "recorder/recorder.h"

#include "base/clock.h"
#include "capture/sample/id_remap.h"
#include "kernel/proc.h"
#include "recorder/off_cpu.h"

#define CHECKPOINT_PERIOD (100 * MILLISECOND)

enum { ITEMS_BETWEEN_CHECKS = 256 };

struct recorder {
	struct recorder_options options;
	const struct plan *plan;
	struct live *live;
	struct session *session;
	struct rotation files;
	struct output chain;

	uint32_t off_cpu_event; /* or NO_ID */
	struct off_cpu off_cpu;

	bool has_new_records; /* since the last checkpoint */
	uint64_t checkpoint_due, switch_due;
	/* As of the last file that was finished. */
	struct losses earlier_losses;
	uint64_t earlier_samples;
};

static struct error *wait_store(void *context, const struct sample *sample,
				const struct sample_quality *quality)
{
	struct recorder *recorder = context;

	/* The switch records are no longer read, so the wait may have ended long ago. */
	if (recorder_is_full(recorder))
		return NULL;
	recorder->has_new_records = true;
	if (quality)
		TRY(quality_add(recorder->session, quality));
	return rotation_add_sample(&recorder->files, recorder->off_cpu_event, sample);
}

/* Without stacks, handing a batch to a worker would cost more than the work in it. */
static bool has_stacks(const struct plan *plan)
{
	vector_each(planned, &plan->events) {
		if (planned->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			return true;
	}
	return false;
}

struct error *recorder_open(struct plan *plan, const struct event_list *events,
			    const struct recorder_options *options, struct recorder **result)
{
	AUTO(recorder_close) struct recorder *recorder = calloc(1, sizeof(*recorder));
	struct session_options reading = { .objects = { .live = true, .vmlinux = options->vmlinux },
					   .threads = has_stacks(plan) ? 0 : 1,
					   .whole_groups = true };

	TRY_ALLOCATE(recorder);
	recorder->options = *options;
	recorder->plan = plan;
	recorder->off_cpu_event = sampling_off_cpu_event(options->sampling, plan);
	recorder->off_cpu = (struct off_cpu){ .id = event_stored_id(recorder->off_cpu_event),
					      .emit = wait_store,
					      .context = recorder };
	recorder->off_cpu.threshold =
		(uint64_t)options->sampling->off_cpu_threshold_ms * MILLISECOND;
	TRY(rotation_open(&recorder->files, &options->files));
	TRY(live_open(plan, &options->live, &recorder->live));
	struct source *source = live_source(recorder->live);
	TRY(rotation_describe(&recorder->files, source->recording, options->sampling, events));
	reading.objects.saves_no_build_ids = options->sampling->no_build_ids_at_all;
	reading.owner_counts_waits = recorder->off_cpu_event != NO_ID;
	TRY(session_open(source, &reading, &recorder->session));
	*result = TAKE(recorder);
	return NULL;
}

static uint64_t event_clock_now(const struct recorder *recorder)
{
	return clock_read(recorder->plan->events.items[0].attr.clockid);
}

/* Threads that are blocked when measuring begins. Of a whole machine, that is nearly all. */
static struct error *sleepers_add(struct recorder *recorder, uint64_t time)
{
	const struct target *target = recorder->plan->target;
	AUTO_NUMBER_SET struct number_set tids = { 0 };

	if (recorder->off_cpu_event == NO_ID || !target_has_tasks(target))
		return NULL;
	TRY(target_threads(target, &tids));
	vector_each(tid, &tids.numbers) {
		struct task_status status;

		if (proc_status(*tid, &status) && (status.state == 'S' || status.state == 'D'))
			TRY(off_cpu_add_sleeper(&recorder->off_cpu,
						&(struct sample_id){ status.pid, *tid, time }));
	}
	return NULL;
}

struct error *recorder_start(struct recorder *recorder)
{
	const struct plan *plan = recorder->plan;
	uint64_t time = event_clock_now(recorder);

	recorder->files.recording.extras.start_time = time;
	TRY(live_start(recorder->live, recorder->session->objects));
	if (plan->options.start_disabled || plan->target->kind == TARGET_COMMAND)
		return NULL;
	return sleepers_add(recorder, time);
}

struct error *recorder_commit(struct recorder *recorder)
{
	recorder->switch_due = clock_now() + recorder->options.switch_period;
	return writer_start(recorder->files.writer);
}

int recorder_fd(const struct recorder *recorder)
{
	return live_fd(recorder->live);
}

bool recorder_is_full(const struct recorder *recorder)
{
	const struct rotation *files = &recorder->files;
	uint64_t max = recorder->options.max_size;

	return max && files->earlier_size + writer_size(files->writer) >= max;
}

static struct error *sample_store(struct recorder *recorder, const struct item *item)
{
	bool is_switch = item->event->index == recorder->off_cpu_event;

	if (!is_switch && item->sample->ip != IP_UNSAMPLED &&
	    (item->sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		off_cpu_see_running(&recorder->off_cpu, item->sample->sample_id.tid);
	/* A reader may lack the binaries that show where the kernel's chain goes astray. */
	bool has_new_chain = sampling_unwinds(&item->event->attr) ||
			     item->end == STACK_CUT_NO_FRAME_POINTER ||
			     item->end == STACK_CUT_BAD_FRAME;
	if (!is_switch && !has_new_chain && !rotation_changes_layout(&recorder->files, item->event))
		return rotation_add_record(&recorder->files, item->record, item->time);
	struct sample sample = *item->sample;
	sample.misc &= ~SAMPLE_MISC_SHORTENED;
	if (has_new_chain) {
		recorder->chain.size = 0;
		item_write_chain(item, &recorder->chain);
		TRY(output_flush(&recorder->chain));
		sample.chain = (const uint64_t *)recorder->chain.data;
		sample.chain_length = recorder->chain.size / sizeof(uint64_t);
	}
	return is_switch ? off_cpu_add_stack(&recorder->off_cpu, &sample, sample_quality_of(item)) :
			   rotation_add_sample(&recorder->files, item->event->index, &sample);
}

static struct error *other_store(struct recorder *recorder, const struct item *item)
{
	const struct record *record = item->record;
	struct sample_id sample_id;

	if (recorder->off_cpu_event != NO_ID &&
	    sample_id_decode(record, &item->event->attr, &sample_id))
		TRY(off_cpu_add_record(&recorder->off_cpu, record, &sample_id));
	if (record_is_switch(record) && !recorder->options.sampling->switch_events)
		return NULL;
	return rotation_add_record(&recorder->files, record, item->time);
}

static void waits_describe(const struct recorder *recorder, struct notes *notes)
{
	const struct off_cpu *off_cpu = &recorder->off_cpu;

	if (off_cpu->time_without_stack <= off_cpu->blocked_time / 100)
		return;
	if (recorder->plan->events.items[recorder->off_cpu_event].attr.exclude_kernel)
		notes_add(notes, "record as root, or set kernel.perf_event_paranoid to 1",
			  "the times off the CPU are whole, but their stacks are unknown: this "
			  "user may not sample context switches");
	else
		notes_add(notes, "launch the program with tacho, or record for longer",
			  "the stacks of %.0f%% of the time off the CPU are unknown: those waits "
			  "began before the recording, or their samples were lost",
			  100.0 * (double)off_cpu->time_without_stack /
				  (double)off_cpu->blocked_time);
}

static struct error *file_finish(struct recorder *recorder, struct stored_file *file)
{
	struct losses so_far = live_losses(recorder->live);
	struct losses own = losses_since(so_far, recorder->earlier_losses);
	AUTO_NOTES struct notes notes = { 0 };

	if (recorder->plan->options.notes)
		notes_add_all(&notes, recorder->plan->options.notes);
	losses_describe(&own, recorder->files.samples, &notes);
	waits_describe(recorder, &notes);
	recorder->earlier_losses = so_far;
	recorder->earlier_samples += recorder->files.samples;
	return rotation_finish(&recorder->files, recorder->session, &notes, file);
}

static struct error *file_switch(struct recorder *recorder)
{
	struct recording_extras *extras = &recorder->files.recording.extras;
	struct stored_file file;

	extras->end_time = event_clock_now(recorder);
	TRY(file_finish(recorder, &file));
	extras->start_time = extras->end_time;
	TRY(rotation_continue(&recorder->files, recorder->session->recording));
	if (recorder->options.file_switched)
		recorder->options.file_switched(recorder->options.context, &file);
	return NULL;
}

static struct error *checkpoint(struct recorder *recorder)
{
	uint64_t period = recorder->options.live.flush_period ?: CHECKPOINT_PERIOD;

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

static struct error *item_store(struct recorder *recorder, const struct item *item)
{
	uint64_t switch_size = recorder->options.switch_size;

	if (recorder_is_full(recorder))
		return NULL;
	recorder->has_new_records = true;
	if (item->kind != ITEM_SAMPLE)
		return other_store(recorder, item);
	TRY(sample_store(recorder, item));
	if (switch_size &&
	    writer_size(recorder->files.writer) >= switch_size + recorder->files.opening_size)
		return file_switch(recorder);
	return NULL;
}

static struct error *queue_process(struct recorder *recorder)
{
	live_collect(recorder->live);
	for (size_t count = 1;; count++) {
		const struct item *item;

		TRY(session_next(recorder->session, &item));
		if (item->kind == ITEM_WAIT || item->kind == ITEM_END)
			return NULL;
		TRY(item_store(recorder, item));
		if (count % ITEMS_BETWEEN_CHECKS == 0)
			TRY(checkpoint_if_due(recorder));
	}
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

struct error *recorder_switch_events(struct recorder *recorder, const char *name, bool on)
{
	uint32_t index = recorder->off_cpu_event;

	if (index == NO_ID || !planned_event_is_named(&recorder->plan->events.items[index], name))
		return live_switch(recorder->live, name, on);
	/* Waits count only while measuring is on, so those in progress begin or end here. */
	if (!on)
		TRY(live_switch(recorder->live, name, false));
	uint64_t time = event_clock_now(recorder);
	TRY(live_snapshot(recorder->live));
	TRY(queue_process(recorder));
	TRY(off_cpu_settle(&recorder->off_cpu, time, on));
	if (!on)
		return NULL;
	TRY(live_switch(recorder->live, name, true));
	return sleepers_add(recorder, time);
}

struct error *recorder_follow_cpu(struct recorder *recorder, int cpu, bool online)
{
	return live_follow_cpu(recorder->live, cpu, online);
}

struct error *recorder_snapshot(struct recorder *recorder)
{
	uint64_t time = event_clock_now(recorder);

	TRY(live_snapshot(recorder->live));
	TRY(queue_process(recorder));
	TRY(off_cpu_settle(&recorder->off_cpu, time, true));
	return checkpoint(recorder);
}

struct error *recorder_switch_file(struct recorder *recorder)
{
	TRY(recorder_snapshot(recorder));
	return file_switch(recorder);
}

struct error *recorder_stop(struct recorder *recorder, uint64_t command_time)
{
	uint64_t time = event_clock_now(recorder);

	recorder->files.recording.extras.end_time = time;
	TRY(live_stop(recorder->live, command_time));
	TRY(queue_process(recorder));
	TRY(off_cpu_settle(&recorder->off_cpu, time, false));
	return checkpoint(recorder);
}

struct error *recorder_finish(struct recorder *recorder, struct stored_file *file,
			      struct notes *quality)
{
	TRY(file_finish(recorder, file));
	losses_describe(&recorder->earlier_losses, recorder->earlier_samples, quality);
	waits_describe(recorder, quality);
	return quality_describe(recorder->session, quality);
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	rotation_close(&recorder->files);
	session_close(recorder->session);
	live_close(recorder->live);
	off_cpu_free(&recorder->off_cpu);
	output_free(&recorder->chain);
	free(recorder);
}
