#include "live/live_source.h"

static size_t prologue_read(struct live_source *live, struct source_record *records,
			    size_t capacity)
{
	size_t count = 0;

	while (count < capacity && live->prologue_read < live->prologue.size) {
		const struct record *record =
			(const void *)(live->prologue.data + live->prologue_read);

		records[count++] =
			(struct source_record){ record, live->recording.events.items[0] };
		live->prologue_read += record->size;
	}
	live->prologue_unreleased += count;
	return count;
}

static struct error *live_read(struct source *source, struct source_record *records,
			       size_t capacity, size_t *count)
{
	struct live_source *live = CONTAINER_OF(source, struct live_source, source);

	*count = 0;
	TRY(early_pin_run(&live->early_pin));
	*count = prologue_read(live, records, capacity);
	while (*count < capacity && live->allowance > 0) {
		if (!queue_read(&live->queue, &records[*count], 1)) {
			source->ended = live->is_last_collection;
			break;
		}
		live->allowance -= records[(*count)++].record->size;
	}
	return NULL;
}

static void live_release(struct source *source, size_t count)
{
	struct live_source *live = CONTAINER_OF(source, struct live_source, source);
	size_t synthesized = MIN(count, live->prologue_unreleased);

	live->prologue_unreleased -= synthesized;
	if (synthesized && !live->prologue_unreleased &&
	    live->prologue_read == live->prologue.size) {
		output_free(&live->prologue);
		live->prologue = (struct output){ 0 };
		live->prologue_read = 0;
	}
	queue_release(&live->queue, count - synthesized);
}

/* The kernel writes its record before /proc shows a mapping, so the rings are looked at last. */
static struct error *live_describe_mapping(struct source *source, const struct sample_id *sample_id,
					   uint64_t address, struct output *record)
{
	struct live_source *live = CONTAINER_OF(source, struct live_source, source);
	struct synthesis synthesis = { &live->recording.events.items[0]->attr, record,
				       sample_id->time };
	size_t size = record->size;

	if (live->not_synthesized & (SYNTHESIS_TASKS | SYNTHESIS_MAPPINGS))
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

static struct losses live_losses(struct source *source)
{
	return drain_losses(CONTAINER_OF(source, struct live_source, source)->drain);
}

static void live_read_promptly(struct source *source)
{
	drain_read_promptly(CONTAINER_OF(source, struct live_source, source)->drain);
}

struct error *live_source_init(struct live_source *live)
{
	*live = (struct live_source){
		.source = { &live->recording, .live = true, .read = live_read,
			    .release = live_release, .describe_mapping = live_describe_mapping,
			    .read_promptly = live_read_promptly, .losses = live_losses },
		.recording = { .arch = ARCH_HOST, .extras.present = true },
	};
	TRY(queue_init(&live->queue));
	return early_pin_init(&live->early_pin, &live->recording);
}

static bool samples_kernel(const struct recording *recording)
{
	vector_each(event, &recording->events) {
		if (!(*event)->attr.exclude_kernel)
			return true;
	}
	return false;
}

struct error *live_source_synthesize(struct live_source *live, const struct plan *plan)
{
	struct synthesis synthesis = { .attr = &live->recording.events.items[0]->attr,
				       .output = &live->prologue,
				       .left_out = live->not_synthesized,
				       .notes = plan->options.notes };

	if (samples_kernel(&live->recording))
		TRY(synthesize_kernel(&synthesis));
	notes_add_error(synthesis.notes, synthesize_cgroups(&synthesis));
	TRY(synthesize_tasks(&synthesis, plan->target, &live->early_pin));
	return output_flush(synthesis.output);
}

void live_source_free(struct live_source *live)
{
	early_pin_free(&live->early_pin);
	queue_free(&live->queue);
	output_free(&live->prologue);
	recording_free(&live->recording);
}
