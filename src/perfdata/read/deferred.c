#include "perfdata/read/deferred.h"

#include "wire/chain.h"
#include "wire/sample.h"

/* A thread asleep in the kernel delays at most this many bytes; then its samples come out late. */
#define MAX_HELD_UP (ORDER_MEMORY / 2)

/* One thread's samples that wait for its deferred call chain. */
struct pending_samples {
	int32_t tid;
	uint64_t cookie, time;
	struct output samples; /* each is the pointer to its event, and then the record */
};

struct deferred {
	struct order *merged;
	VECTOR(struct pending_samples) stays; /* those past `active` only keep their buffers */
	size_t active;
	struct id_map stay_of_thread;
	struct output chain, record;
};

struct error *deferred_create(struct order *merged, struct deferred **deferred)
{
	TRY_ALLOCATE(*deferred = calloc(1, sizeof(**deferred)));
	(*deferred)->merged = merged;
	return NULL;
}

static struct error *deferred_pass(struct deferred *deferred, const struct record *record,
				   const struct recorded_event *event)
{
	return order_add(deferred->merged, record, event, (struct record_home){ .fd = -1 });
}

static void chain_end_cut(struct output *chain, enum stack_end reason)
{
	for (unsigned i = 0; i <= reason; i++)
		output_u64(chain, PERF_CONTEXT_USER);
}

/* `room` is how many more words the sample's record can take. */
static void chain_merge(struct output *chain, const struct sample *sample,
			const struct deferred_record *user, size_t room)
{
	size_t reserve = STACK_END_COUNT + 1;

	output_bytes(chain, sample->chain, (sample->chain_length - 2) * sizeof(uint64_t));
	if (user) {
		size_t kept = MIN(user->chain_length, room > reserve ? room - reserve : 0);

		if (kept)
			output_u64(chain, PERF_CONTEXT_USER);
		output_bytes(chain, user->chain, kept * sizeof(uint64_t));
		if (kept < user->chain_length)
			chain_end_cut(chain, STACK_CUT_DEPTH);
		return;
	}
	if ((sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER) {
		output_u64(chain, PERF_CONTEXT_USER);
		output_u64(chain, sample->ip);
	}
	chain_end_cut(chain, STACK_CUT_NO_REGISTERS);
}

static struct error *deferred_merge(struct deferred *deferred, const struct record *record,
				    const struct recorded_event *event,
				    const struct deferred_record *user)
{
	struct sample sample;

	sample_decode(record, &event->attr, &sample);
	deferred->chain.size = deferred->record.size = 0;
	chain_merge(&deferred->chain, &sample, user, (size_t)(UINT16_MAX - record->size) / 8);
	TRY(output_flush(&deferred->chain));
	sample.chain = (const void *)deferred->chain.data;
	sample.chain_length = deferred->chain.size / sizeof(uint64_t);
	if (!sample_encode(&sample, &event->attr, &deferred->record))
		return deferred_pass(deferred, record, event);
	TRY(output_flush(&deferred->record));
	return deferred_pass(deferred, (const void *)deferred->record.data, event);
}

/* `user` is NULL if the frames will not come. */
static struct error *deferred_end_stay(struct deferred *deferred, struct pending_samples *stay,
				       const struct deferred_record *user)
{
	struct cursor cursor = cursor_over(stay->samples.data, stay->samples.size);

	while (cursor_left(&cursor)) {
		const struct recorded_event *event;

		cursor_copy(&cursor, (void *)&event, sizeof(void *));
		const struct record *record = (const void *)cursor.at;
		cursor_take(&cursor, ALIGN_UP((size_t)record->size, 8));
		TRY(deferred_merge(deferred, record, event, user));
	}
	struct pending_samples ended = *stay, *last = &deferred->stays.items[--deferred->active];
	TRY(id_map_set(&deferred->stay_of_thread, (uint32_t)last->tid,
		       (uint32_t)(stay - deferred->stays.items)));
	id_map_remove(&deferred->stay_of_thread, (uint32_t)ended.tid);
	*stay = *last;
	*last = ended;
	last->samples.size = 0;
	return NULL;
}

static struct pending_samples *deferred_stay_of(struct deferred *deferred, int32_t tid)
{
	uint32_t index = id_map_get(&deferred->stay_of_thread, (uint32_t)tid);

	return index == NO_ID ? NULL : &deferred->stays.items[index];
}

static struct error *deferred_hold(struct deferred *deferred, const struct source_record *item,
				   int32_t tid, uint64_t cookie)
{
	struct pending_samples *stay = deferred_stay_of(deferred, tid);

	if (stay && (stay->cookie != cookie || stay->samples.size > MAX_HELD_UP)) {
		TRY(deferred_end_stay(deferred, stay, NULL));
		stay = NULL;
	}
	if (!stay) {
		TRY(vector_extend(&deferred->stays, deferred->active + 1));
		TRY(id_map_set(&deferred->stay_of_thread, (uint32_t)tid,
			       (uint32_t)deferred->active));
		stay = &deferred->stays.items[deferred->active++];
		*stay = (struct pending_samples){ tid, cookie, item->time, stay->samples };
	}
	output_bytes(&stay->samples, (const void *)&item->event, sizeof(void *));
	output_bytes(&stay->samples, item->record, ALIGN_UP((size_t)item->record->size, 8));
	return output_flush(&stay->samples);
}

static struct error *deferred_add_sample(struct deferred *deferred,
					 const struct source_record *item)
{
	struct sample sample;

	if (sample_decode(item->record, &item->event->attr, &sample) && sample.chain_length >= 2 &&
	    sample.chain[sample.chain_length - 2] == CHAIN_CONTEXT_DEFERRED)
		return deferred_hold(deferred, item, sample.sample_id.tid,
				     sample.chain[sample.chain_length - 1]);
	return deferred_pass(deferred, item->record, item->event);
}

static struct error *deferred_add_frames(struct deferred *deferred,
					 const struct source_record *item)
{
	struct deferred_record user;
	struct sample_id sample_id;

	if (!deferred_record_decode(item->record, &user) ||
	    !sample_id_decode(item->record, &item->event->attr, &sample_id))
		return NULL;
	struct pending_samples *stay = deferred_stay_of(deferred, sample_id.tid);
	return stay ? deferred_end_stay(deferred, stay,
					stay->cookie == user.cookie ? &user : NULL) :
		      NULL;
}

static struct error *deferred_add_one(struct deferred *deferred, const struct source_record *item)
{
	struct task_record task;

	if (item->record->type == PERF_RECORD_SAMPLE)
		return deferred_add_sample(deferred, item);
	if (item->record->type == RECORD_CALLCHAIN_DEFERRED)
		return deferred_add_frames(deferred, item);
	if (item->record->type == PERF_RECORD_EXIT && task_record_decode(item->record, &task)) {
		struct pending_samples *stay = deferred_stay_of(deferred, task.tid);

		if (stay)
			TRY(deferred_end_stay(deferred, stay, NULL));
	}
	return deferred_pass(deferred, item->record, item->event);
}

struct error *deferred_add(struct deferred *deferred, const struct source_record *records,
			   size_t count)
{
	uint64_t ready = 0;

	for (size_t i = 0; i < count; i++) {
		TRY(deferred_add_one(deferred, &records[i]));
		ready = MAX(ready, records[i].time);
	}
	bool can_wait = order_waiting(deferred->merged) < MAX_HELD_UP;
	for (size_t i = 0; i < deferred->active; i++) {
		struct pending_samples *stay = &deferred->stays.items[i];

		if (!can_wait)
			stay->time = 0;
		if (stay->time)
			ready = MIN(ready, stay->time - 1);
	}
	order_allow(deferred->merged, ready);
	return NULL;
}

struct error *deferred_finish(struct deferred *deferred)
{
	while (deferred->active)
		TRY(deferred_end_stay(deferred, deferred->stays.items, NULL));
	order_allow(deferred->merged, UINT64_MAX);
	return NULL;
}

void deferred_free(struct deferred *deferred)
{
	if (!deferred)
		return;
	vector_each(stay, &deferred->stays)
		output_free(&stay->samples);
	vector_free(&deferred->stays);
	id_map_free(&deferred->stay_of_thread);
	output_free(&deferred->chain);
	output_free(&deferred->record);
	free(deferred);
}
