#include "capture/sample/backpressure.h"

#include "capture/sample/own_samples.h"
#include "capture/sample/sampling.h"
#include "wire/chain.h"
#include "wire/encode.h"
#include "wire/sample.h"

/* Enough for the innermost frames; the kernel's own chain may supply the rest. */
enum { SHORTENED_STACK = 4096 };

enum pressure { PRESSURE_NONE, PRESSURE_SHORTEN, PRESSURE_DROP_SAMPLES, PRESSURE_DROP_ALL };

static enum pressure pressure_of(const struct backpressure *backpressure)
{
	size_t backlog = queue_backlog(backpressure->queue);

	if (LIKELY(backlog < backpressure->limit / 2))
		return PRESSURE_NONE;
	if (backlog < backpressure->limit / 8 * 7)
		return PRESSURE_SHORTEN;
	return backlog < backpressure->limit ? PRESSURE_DROP_SAMPLES : PRESSURE_DROP_ALL;
}

static struct record *record_copy(struct queue *queue, const struct record *record, size_t extra)
{
	struct record *copy = queue_reserve(queue, record->size + extra);

	return copy ? memcpy(copy, record, record->size) : NULL;
}

/*
 * A stack copy is stored as its capacity, that many bytes, and how many of them are filled. Most of
 * it is usually empty, so only the filled part is queued.
 */
static struct record *sample_copy(struct backpressure *backpressure, const struct record *record,
				  const struct event_attr *attr, size_t max_stack, size_t extra)
{
	struct queue *queue = backpressure->queue;
	struct sample sample;

	if (!attr->sample_stack_user || !sample_decode(record, attr, &sample) || !sample.stack.size)
		return record_copy(queue, record, extra);
	const uint8_t *start = (const uint8_t *)record, *stack = sample.stack.data;
	const uint8_t *rest = stack + sample_stack_capacity(&sample) + sizeof(uint64_t);
	uint64_t filled = MIN(sample.stack.size, max_stack);
	uint64_t room = ALIGN_UP(filled, sizeof(uint64_t));
	size_t head_size = (size_t)(stack - start),
	       rest_size = (size_t)(start + record->size - rest);
	size_t size = head_size + room + sizeof(filled) + rest_size;
	struct record *copy = queue_reserve(queue, size + extra);

	if (!copy)
		return NULL;
	uint8_t *at = mempcpy(copy, record, head_size);
	memcpy(at - sizeof(room), &room, sizeof(room));
	stack_copier_copy(&backpressure->copier, at, stack, room);
	memcpy(mempcpy(at + room, &filled, sizeof(filled)), rest, rest_size);
	copy->size = (uint16_t)size;
	if (filled < sample.stack.size)
		copy->misc |= SAMPLE_MISC_SHORTENED;
	return copy;
}

static struct record *sample_take(struct backpressure *backpressure, const struct record *record,
				  const struct recorded_event *event)
{
	enum pressure pressure = pressure_of(backpressure);
	bool shorten = pressure == PRESSURE_SHORTEN && sampling_unwinds(&event->attr);
	struct record *copy = NULL;

	if (pressure < PRESSURE_DROP_SAMPLES)
		copy = sample_copy(backpressure, record, &event->attr,
				   shorten ? SHORTENED_STACK : SIZE_MAX, backpressure->chain.size);
	if (copy && backpressure->chain.size) {
		copy->misc |= SOURCE_MISC_PROMPT;
		backpressure->chain_copy =
			memcpy(prompt_chain_after(copy), backpressure->chain.data,
			       backpressure->chain.size);
	}
	if (copy)
		return copy;
	backpressure->losses.of[LOSS_SAMPLES_IN_QUEUE]++;
	if (!error_discard(vector_extend(&backpressure->unreported_samples, event->index + 1)))
		backpressure->unreported_samples.items[event->index]++;
	return NULL;
}

static void kernel_loss_count(struct backpressure *backpressure, const struct record *record,
			      bool of_sideband)
{
	enum loss_cause in_ring = of_sideband ? LOSS_TASKS_IN_RING : LOSS_SAMPLES_IN_RING;
	uint64_t count;

	if (lost_record_decode(record, &count))
		backpressure->losses
			.of[record->type == PERF_RECORD_LOST ? in_ring :
							       LOSS_SAMPLES_IN_HARDWARE] += count;
}

/*
 * Records that are not sideband, such as switches, come as fast as samples and are dropped with
 * them.
 */
static struct record *other_take(struct backpressure *backpressure, const struct record *record,
				 const struct origin *origin)
{
	enum pressure too_high = origin->is_sideband ? PRESSURE_DROP_ALL : PRESSURE_DROP_SAMPLES;
	bool is_loss = record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES;
	struct record *copy = pressure_of(backpressure) < too_high ?
				      record_copy(backpressure->queue, record, 0) :
				      NULL;

	if (is_loss) {
		kernel_loss_count(backpressure, record, origin->is_sideband);
	} else if (!copy) {
		backpressure->losses
			.of[origin->is_sideband ? LOSS_TASKS_IN_QUEUE : LOSS_SAMPLES_IN_QUEUE]++;
		backpressure->unreported_others++;
	}
	return copy;
}

static bool sample_is_excluded(const struct record *record, int pid, const struct origin *origin)
{
	return pid && (pid == origin->excluded_pid ||
		       (pid == origin->own_pid &&
			!sample_is_from_interrupt(record, &origin->event->attr)));
}

bool backpressure_add(struct backpressure *backpressure, const struct record *record,
		      const struct sample_id *sample_id, uint64_t period)
{
	const struct origin *origin = id_remap_find(backpressure->id_remap, sample_id->id);
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	if (!origin || (is_sample && sample_is_excluded(record, sample_id->pid, origin)))
		return false;
	backpressure->time = sample_id->time;
	struct record *copy = is_sample ? sample_take(backpressure, record, origin->event) :
					  other_take(backpressure, record, origin);
	if (!copy)
		return false;
	if (period)
		*sample_period_field(copy, &origin->event->attr) = period;
	id_remap_translate(backpressure->id_remap, origin, copy);
	queue_commit(backpressure->queue, origin->event, sample_id->time);
	return true;
}

void backpressure_report_loss(struct backpressure *backpressure, uint32_t type, uint32_t index,
			      uint64_t count)
{
	const struct recorded_event *event = backpressure->id_remap->recording->events.items[index];
	struct sample_id sample_id = { .time = backpressure->time, .id = event_stored_id(index) };
	AUTO_OUTPUT struct output output = { 0 };

	if (!count)
		return;
	lost_record_encode(count, type, &event->attr, &sample_id, &output);
	if (!output.failure)
		queue_add(backpressure->queue,
			  &(struct source_record){ (const struct record *)output.data, event,
						   sample_id.time });
}

void backpressure_report_drops(struct backpressure *backpressure)
{
	backpressure_report_loss(backpressure, PERF_RECORD_LOST, 0,
				 backpressure->unreported_others);
	backpressure->unreported_others = 0;
	for (uint32_t i = 0; i < backpressure->unreported_samples.count; i++)
		backpressure_report_loss(backpressure, PERF_RECORD_LOST_SAMPLES, i,
					 backpressure->unreported_samples.items[i]);
	backpressure->unreported_samples.count = 0;
}

void backpressure_free(struct backpressure *backpressure)
{
	vector_free(&backpressure->unreported_samples);
	stack_copier_free(&backpressure->copier);
}
