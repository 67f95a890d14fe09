#include "profile/batch.h"

/* Enough work to be worth a thread's waking, and little enough to stay in its cache. */
enum { MOST_RECORDS = 512, MOST_BYTES = 1 << 20, RECORDS_A_READ = 32 };

static struct error *space_hold(struct batch *batch, const struct space *space,
				const struct space *before)
{
	if (!space->root || (before && before->root == space->root))
		return NULL;
	TRY(vector_reserve(&batch->spaces, batch->spaces.count + 1));
	return vector_push(&batch->spaces, space_share(space));
}

static struct error *slot_stamp(struct batch *batch, struct tracker *tracker, struct slot *slot,
				const struct stamp **before)
{
	TRY(tracker_apply(tracker, &slot->source, &slot->stamp));
	if (slot->source.record->type != PERF_RECORD_SAMPLE)
		return NULL;
	TRY(space_hold(batch, &slot->stamp.user, *before ? &(*before)->user : NULL));
	TRY(space_hold(batch, &slot->stamp.kernel, *before ? &(*before)->kernel : NULL));
	*before = &slot->stamp;
	return NULL;
}

struct error *batch_fill(struct batch *batch, struct source *source, struct tracker *tracker,
			 struct error **failure)
{
	struct source_record records[RECORDS_A_READ];
	const struct stamp *before = NULL;
	size_t bytes = 0, count;

	TRY(vector_reserve(&batch->slots, MOST_RECORDS + RECORDS_A_READ));
	while (!source->ended && batch->slots.count < MOST_RECORDS && bytes < MOST_BYTES) {
		*failure = source->read(source, records, COUNT_OF(records), &count);
		if (*failure || count == 0)
			break;
		struct slot *slots = batch->slots.items + batch->slots.count;
		batch->slots.count += count;
		for (size_t i = 0; i < count; i++) {
			slots[i].source = records[i];
			bytes += records[i].record->size;
			TRY(slot_stamp(batch, tracker, &slots[i], &before));
		}
	}
	return NULL;
}

static struct error *batch_unwind(struct batch *batch, struct stack_reader *reader)
{
	vector_each(slot, &batch->slots) {
		const struct recorded_event *event = slot->source.event;

		if (slot->source.record->type != PERF_RECORD_SAMPLE)
			continue;
		slot->stamp.malformed =
			!event || !sample_decode(slot->source.record, &event->attr, &slot->sample);
		slot->first_frame = batch->frames.list.count;
		if (!slot->stamp.malformed)
			TRY(stack_reader_read(reader, &slot->stamp, &event->attr, &slot->sample,
					      &batch->frames, &slot->stack));
	}
	return NULL;
}

static void batch_run(struct job *job, unsigned worker)
{
	struct batch *batch = CONTAINER_OF(job, struct batch, job);

	batch->error = batch_unwind(batch, &batch->readers[worker]);
}

void batch_submit(struct batch *batch, struct pool *pool)
{
	batch->job.run = batch_run;
	pool_submit(pool, &batch->job);
}

void batch_empty(struct batch *batch, struct source *source)
{
	if (batch->slots.count)
		source->release(source, batch->slots.count);
	vector_each(space, &batch->spaces)
		space_release(space);
	error_free(TAKE(batch->error));
	batch->slots.count = batch->frames.list.count = batch->spaces.count = 0;
}

void batch_free(struct batch *batch)
{
	vector_free(&batch->slots);
	vector_free(&batch->frames.list);
	vector_free(&batch->spaces);
}
