#include "session/batch.h"

/* Enough work to be worth waking a worker, and little enough to stay in its cache. */
enum { MAX_RECORDS = 512, MAX_BYTES = 1 << 20, RECORDS_A_READ = 32 };
enum { CACHE_LINE = 64 };

static struct error *space_hold(struct batch *batch, const struct address_space *space,
				const struct address_space *before)
{
	if (!space->root || (before && before->root == space->root))
		return NULL;
	TRY(vector_reserve(&batch->spaces, batch->spaces.count + 1));
	return vector_push(&batch->spaces, address_space_share(space));
}

/* The batch has room for the record. `before` is the context of its last sample, or NULL. */
static struct error *slot_add(struct batch *batch, struct process_tracker *tracker,
			      struct source_record record, const struct sample_context **before)
{
	struct slot *slot = &batch->slots.items[batch->slots.count++];

	slot->source = record;
	TRY(process_tracker_apply(tracker, &slot->source, &slot->context));
	if (slot->source.record->type != PERF_RECORD_SAMPLE)
		return NULL;
	TRY(space_hold(batch, &slot->context.user, *before ? &(*before)->user : NULL));
	TRY(space_hold(batch, &slot->context.kernel, *before ? &(*before)->kernel : NULL));
	*before = &slot->context;
	return NULL;
}

/* Adds the records that the kernel left out before `next`. */
static struct error *slots_add_missing(struct batch *batch, struct process_tracker *tracker,
				       struct bytes records, const struct source_record *next)
{
	struct source_record missing = { NULL, tracker->dsos.recording->events.items[0],
					 next->time };
	uint8_t *copy = arena_allocate(&batch->added_records, records.size / sizeof(uint64_t),
				       sizeof(uint64_t));

	const struct sample_context *before = NULL;

	TRY_ALLOCATE(copy);
	memcpy(copy, records.data, records.size);
	for (size_t at = 0; at < records.size; at += missing.record->size) {
		missing.record = (const struct record *)(copy + at);
		TRY(vector_reserve(&batch->slots, batch->slots.count + 1 + 2 * RECORDS_A_READ));
		TRY(slot_add(batch, tracker, missing, &before));
	}
	return NULL;
}

static struct error *slot_add_live(struct batch *batch, struct source *source,
				   struct process_tracker *tracker, struct remap_check *remap_check,
				   const struct source_record *record,
				   const struct sample_context **before)
{
	const struct output *mends = &remap_check->gaps.records;
	const struct record *missing;

	if (!gaps_see(&remap_check->gaps, tracker, record) || remap_is_copy(tracker, record))
		return NULL;
	TRY(gaps_mend(&remap_check->gaps, tracker, source, record));
	if (mends->size)
		TRY(slots_add_missing(batch, tracker,
				      (struct bytes){ (const uint8_t *)mends->data, mends->size },
				      record));
	TRY(remap_check_run(remap_check, tracker, source, record, &missing));
	if (missing)
		TRY(slots_add_missing(batch, tracker,
				      (struct bytes){ (const uint8_t *)missing, missing->size },
				      record));
	/* The slots may have moved. */
	if (mends->size || missing)
		*before = NULL;
	return slot_add(batch, tracker, *record, before);
}

struct error *batch_fill(struct batch *batch, struct source *source,
			 struct process_tracker *tracker, struct remap_check *remap_check,
			 struct error **failure)
{
	struct source_record records[RECORDS_A_READ];
	const struct sample_context *before = NULL;
	size_t bytes = 0, count;

	TRY(vector_reserve(&batch->slots, MAX_RECORDS + 2 * RECORDS_A_READ));
	while (!source->ended && batch->slots.count < MAX_RECORDS && bytes < MAX_BYTES) {
		*failure = source->read(source, records, COUNT_OF(records), &count);
		if (*failure || count == 0)
			break;
		batch->records_read += count;
		for (size_t i = 0; i < count; i++) {
			bytes += records[i].record->size;
			TRY(source->describe_mapping ?
				    slot_add_live(batch, source, tracker, remap_check, &records[i],
						  &before) :
				    slot_add(batch, tracker, records[i], &before));
		}
	}
	return NULL;
}

/* In a file, that bit of the header means nothing. */
static const struct prompt_chain *prompt_of(const struct callchain_reader *reader,
					    const struct record *sample)
{
	bool has_chain = reader->options->objects.live && sample->misc & SOURCE_MISC_PROMPT;

	return has_chain ? prompt_chain_after(sample) : NULL;
}

static void slot_decode(struct slot *slot, struct callchain_reader *reader)
{
	const struct recorded_event *event = slot->source.event;

	slot->stack.location = NULL;
	if (slot->source.record->type != PERF_RECORD_SAMPLE)
		return;
	slot->context.malformed =
		!event || !sample_decode(slot->source.record, &event->attr, &slot->sample);
	slot->sample.misc &= ~SOURCE_MISC_PROMPT;
	if (!slot->context.malformed)
		callchain_reader_prefetch(reader, &slot->context, &slot->sample);
}

/* Fetches a slot's record, and the next slot: the owner wrote them, perhaps on a distant CPU. */
static void slot_prefetch(const struct slot *slot)
{
	__builtin_prefetch(slot->source.record);
	__builtin_prefetch((const char *)slot->source.record + CACHE_LINE);
	for (size_t at = 0; at < sizeof(*slot); at += CACHE_LINE)
		__builtin_prefetch((const char *)(slot + 1) + at);
}

/* A sample's cache misses depend on each other, so each is begun some turns before the next. */
static struct error *batch_unwind(struct batch *batch, struct callchain_reader *reader)
{
	enum { SLOT_AHEAD = 8, DECODE_AHEAD = 4, PREFETCH_AHEAD = 2 };
	struct slot *slots = batch->slots.items;
	size_t count = batch->slots.count;

	for (size_t i = 0; i < MIN(count, DECODE_AHEAD); i++)
		slot_decode(&slots[i], reader);
	for (size_t i = 0; i < count; i++) {
		struct slot *slot = &slots[i];

		if (i + SLOT_AHEAD + 1 < count)
			slot_prefetch(slot + SLOT_AHEAD);
		if (i + DECODE_AHEAD < count)
			slot_decode(slot + DECODE_AHEAD, reader);
		if (i + PREFETCH_AHEAD < count && slot_is_sample(slot + PREFETCH_AHEAD))
			callchain_reader_prefetch_more(reader, &slot[PREFETCH_AHEAD].context,
						       &slot[PREFETCH_AHEAD].sample);
		slot->first_frame = batch->frames.list.count;
		if (slot_is_sample(slot))
			TRY(callchain_reader_read(reader, &slot->context, &slot->source.event->attr,
						  &slot->sample,
						  prompt_of(reader, slot->source.record),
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
	if (batch->records_read)
		source->release(source, batch->records_read);
	arena_free(&batch->added_records);
	vector_each(space, &batch->spaces)
		address_space_release(space);
	error_free(TAKE(batch->error));
	batch->slots.count = batch->frames.list.count = batch->spaces.count = batch->records_read =
		0;
}

void batch_free(struct batch *batch)
{
	vector_free(&batch->slots);
	vector_free(&batch->frames.list);
	vector_free(&batch->spaces);
}
