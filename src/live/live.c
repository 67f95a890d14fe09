#include "live/live.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "capture/sample/drain.h"
#include "capture/sample/ring_sizes.h"
#include "capture/sample/sampling.h"
#include "kernel/topology.h"
#include "live/synthesize.h"

#define FLUSH_PERIOD (100 * MILLISECOND)

enum { SMALLEST_QUEUE = 128 << 20 };

/* The synthesized records, which come before all of the queue's. */
struct prologue {
	struct output records;
	size_t read; /* in bytes */
	size_t unreleased; /* in records */
};

struct live {
	struct source source;
	struct recording recording;
	struct live_options options;
	const struct plan *plan;
	struct sampler *sampler;
	struct id_remap id_remap;
	struct prologue prologue;
	struct queue queue;
	struct early_pin early_pin;
	struct drain *drain;
	int ready;
	bool is_stopped, has_collected_all;
};

static size_t prologue_read(struct live *live, struct source_record *records, size_t capacity)
{
	struct prologue *prologue = &live->prologue;
	size_t count = 0;

	while (count < capacity && prologue->read < prologue->records.size) {
		const struct record *record =
			(const void *)(prologue->records.data + prologue->read);

		records[count++] =
			(struct source_record){ record, live->recording.events.items[0] };
		prologue->read += record->size;
	}
	prologue->unreleased += count;
	return count;
}

static struct error *live_read(struct source *source, struct source_record *records,
			       size_t capacity, size_t *count)
{
	struct live *live = CONTAINER_OF(source, struct live, source);

	*count = 0;
	TRY(early_pin_run(&live->early_pin));
	*count = prologue_read(live, records, capacity);
	*count += queue_read(&live->queue, records + *count, capacity - *count);
	source->ended = live->has_collected_all && *count < capacity;
	return NULL;
}

static void live_release(struct source *source, size_t count)
{
	struct live *live = CONTAINER_OF(source, struct live, source);
	struct prologue *prologue = &live->prologue;
	size_t synthesized = MIN(count, prologue->unreleased);

	prologue->unreleased -= synthesized;
	if (synthesized && !prologue->unreleased && prologue->read == prologue->records.size) {
		output_free(&prologue->records);
		*prologue = (struct prologue){ 0 };
	}
	queue_release(&live->queue, count - synthesized);
}

/* The kernel writes its record before /proc shows a mapping, so the rings are looked at last. */
static struct error *live_describe_mapping(struct source *source, const struct sample_id *sample_id,
					   uint64_t address, struct output *record)
{
	struct live *live = CONTAINER_OF(source, struct live, source);
	struct synthesis synthesis = { &live->recording.events.items[0]->attr, record,
				       sample_id->time };
	size_t size = record->size;

	if (live->options.not_synthesized & (SYNTHESIS_TASKS | SYNTHESIS_MAPPINGS))
		return NULL;
	if (address == SOURCE_ALL_CODE)
		synthesize_code(&synthesis, sample_id->pid, &live->early_pin);
	else
		synthesize_mapping(&synthesis, sample_id->pid, address);
	if (record->size == size)
		return output_flush(record);
	drain_pass(live->drain);
	TRY(early_pin_run(&live->early_pin));
	if (early_pin_has_mapped_since(&live->early_pin, sample_id->pid, sample_id->time) ||
	    drain_has_gap_since(live->drain, sample_id->time))
		record->size = size;
	return output_flush(record);
}

static size_t ring_size_enough(const struct plan *plan)
{
	vector_each(planned, &plan->events) {
		if (planned->attr.sample_stack_user > RING_ENOUGH / 8)
			return RING_ENOUGH_FOR_STACKS;
	}
	return RING_ENOUGH;
}

static struct error *sampler_open_sized(struct live *live, struct plan *plan)
{
	AUTO_NUMBER_SET struct number_set places = { 0 };
	size_t chosen = live->options.ring_size;

	TRY(plan->target->per_thread ? target_threads(plan->target, &places) :
				       topology_online_cpus(&places));
	struct sampler_options options = {
		.ring_size = chosen ?: sampling_ring_size(plan, places.numbers.count),
		.ring_size_enough = chosen ?: ring_size_enough(plan),
		.sideband_ring_size = MAX(chosen / 4, SIDEBAND_RING_USUAL),
	};
	TRY(sampler_open(plan, &options, &live->sampler));
	/* Only mapping the rings tells how much locked memory is left for them. */
	options.ring_size = sampler_ring_size(live->sampler);
	if (!sampling_fit_stacks(plan, options.ring_size))
		return NULL;
	sampler_close(TAKE(live->sampler));
	return sampler_open(plan, &options, &live->sampler);
}

/* The queue must take in every ring at once with no sign of pressure. */
static size_t queue_limit(const struct live *live)
{
	struct sampler_rings rings = sampler_rings(live->sampler);
	size_t total = 0;

	for (size_t i = 0; i < rings.count; i++)
		total += rings.items[i]->ring.size;
	return MAX(2 * total, SMALLEST_QUEUE);
}

struct error *live_open(struct plan *plan, const struct live_options *options, struct live **result)
{
	AUTO(live_close) struct live *live = malloc(sizeof(*live));

	TRY_ALLOCATE(live);
	*live = (struct live){
		.source = { &live->recording, .live = true, .read = live_read,
			    .release = live_release, .describe_mapping = live_describe_mapping },
		/* The losses are told by cause, from live_losses(), and not from the records. */
		.recording = { .arch = ARCH_HOST, .extras.present = true },
		.options = *options,
		.plan = plan,
		.ready = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
	};
	if (live->ready < 0)
		return error_system(errno, "cannot make an eventfd");
	TRY(queue_init(&live->queue));
	TRY(early_pin_init(&live->early_pin, &live->recording));
	live->early_pin.cmdlines = options->cmdlines;
	TRY(sampler_open_sized(live, plan));
	TRY(id_remap_open(&live->id_remap, plan, sampler_ids(live->sampler), &live->recording));
	struct drain_options draining = {
		.sampler = live->sampler,
		.plan = plan,
		.id_remap = &live->id_remap,
		.queue = &live->queue,
		.early_pin = &live->early_pin,
		.queue_limit = queue_limit(live),
		.flush_period = options->flush_period ?: FLUSH_PERIOD,
		.realtime_priority = options->realtime_priority,
		.ready = live->ready,
	};
	TRY(drain_open(&draining, &live->drain));
	*result = TAKE(live);
	return NULL;
}

struct source *live_source(struct live *live)
{
	return &live->source;
}

static bool samples_kernel(const struct recording *recording)
{
	vector_each(event, &recording->events) {
		if (!(*event)->attr.exclude_kernel)
			return true;
	}
	return false;
}

/* Tracking is on by now, so whatever /proc does not show yet will come as the kernel's record. */
static struct error *prologue_write(struct live *live, const struct target *target)
{
	struct synthesis synthesis = { .attr = &live->recording.events.items[0]->attr,
				       .output = &live->prologue.records,
				       .left_out = live->options.not_synthesized,
				       .notes = live->plan->options.notes };

	if (samples_kernel(&live->recording))
		TRY(synthesize_kernel(&synthesis));
	notes_add_error(synthesis.notes, synthesize_cgroups(&synthesis));
	TRY(synthesize_tasks(&synthesis, target, &live->early_pin));
	return output_flush(synthesis.output);
}

struct error *live_start(struct live *live, struct object_set *objects)
{
	live->early_pin.objects = objects;
	TRY(drain_start(live->drain));
	TRY(prologue_write(live, live->plan->target));
	eventfd_write(live->ready, 1);
	return NULL;
}

struct error *live_start_over(struct live *live, struct object_set *objects,
			      const struct number_set *pids, struct arena *command_lines)
{
	live->early_pin.objects = objects;
	*command_lines = live->early_pin.command_lines;
	live->early_pin.command_lines = (struct arena){ 0 };
	vector_free(&live->recording.extras.commands);
	return prologue_write(live, &(struct target){ .kind = TARGET_PROCESSES, .ids = *pids });
}

int live_fd(const struct live *live)
{
	return live->ready;
}

void live_collect(struct live *live)
{
	eventfd_t wakes;

	eventfd_read(live->ready, &wakes);
	queue_collect(&live->queue);
	live->has_collected_all = live->is_stopped;
}

struct error *live_snapshot(struct live *live)
{
	return drain_snapshot(live->drain);
}

struct error *live_switch(struct live *live, const char *name, bool on)
{
	return drain_switch(live->drain, name, on);
}

struct error *live_follow_cpu(struct live *live, int cpu, bool online)
{
	return drain_follow_cpu(live->drain, cpu, online);
}

struct losses live_losses(struct live *live)
{
	return drain_losses(live->drain);
}

struct error *live_stop(struct live *live, uint64_t command_time)
{
	if (live->is_stopped)
		return NULL;
	live->is_stopped = true;
	eventfd_write(live->ready, 1);
	return drain_stop(live->drain, command_time);
}

void live_close(struct live *live)
{
	if (!live)
		return;
	drain_close(live->drain);
	sampler_close(live->sampler);
	cleanup_close(&live->ready);
	early_pin_free(&live->early_pin);
	queue_free(&live->queue);
	output_free(&live->prologue.records);
	id_remap_free(&live->id_remap);
	recording_free(&live->recording);
	free(live);
}
