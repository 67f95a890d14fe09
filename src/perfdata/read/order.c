#include "perfdata/read/order.h"

#include "wire/record_origin.h"

enum { MAX_RUNS = 4194304, BATCH_BYTES = 1 << 20 };

/* Adjacent records of one block, in sorted order. It holds a reference to the block. */
struct sorted_run {
	uint64_t key; /* of the first that is left */
	uint64_t serial;
	struct block *block;
	uint32_t at, end;
};

/* Adjacent records of one block that were handed out. It holds a reference to the block. */
struct loan {
	struct block *block;
	size_t count;
};

struct order {
	const struct recording *recording;
	struct store store;
	/* Records without a time leave early, and would keep a shared block in memory. */
	struct block *filling_timed, *filling_untimed;
	struct sorted_run growing; /* it has no block if there is none */
	uint64_t last_key; /* of the growing run */
	VECTOR(struct sorted_run) heap;
	uint64_t next_serial;
	uint64_t waiting;
	uint64_t limit; /* keys up to this are ready */
	uint64_t newest, newest_of_last_round;
	VECTOR(struct loan) loans; /* oldest first */
	size_t loans_returned;
};

struct error *order_create(const struct recording *recording, struct order **order)
{
	TRY_ALLOCATE(*order = calloc(1, sizeof(**order)));
	(*order)->recording = recording;
	return NULL;
}

struct store *order_store(struct order *order)
{
	return &order->store;
}

/* If only the samples have times, sorting would part them from the mappings that they follow. */
static inline uint64_t record_key(const struct record *record, const struct recorded_event *event)
{
	return event && event->attr.sample_id_all ? record_time_inline(record, &event->attr) : 0;
}

static bool run_precedes(const struct sorted_run *a, const struct sorted_run *b)
{
	return a->key != b->key ? a->key < b->key : a->serial < b->serial;
}

static void heap_sink_first(struct sorted_run *heap, size_t count)
{
	for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && run_precedes(&heap[child + 1], &heap[child]))
			child++;
		if (!run_precedes(&heap[child], &heap[at]))
			return;
		struct sorted_run sinking = heap[at];
		heap[at] = heap[child];
		heap[child] = sinking;
	}
}

/* Room in the heap was made when the run began. */
static void order_close_run(struct order *order)
{
	struct sorted_run *heap = order->heap.items;

	if (!order->growing.block)
		return;
	size_t at = order->heap.count++;
	for (; at && run_precedes(&order->growing, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = order->growing;
	order->growing.block = NULL;
}

static struct error *order_begin_run(struct order *order, struct block *block, uint32_t at,
				     uint64_t key)
{

	order_close_run(order);
	if (order->heap.count >= MAX_RUNS)
		return error_new(ERROR_DAMAGED, "time goes back more than %d times in one round",
				 MAX_RUNS);
	TRY(vector_reserve(&order->heap, order->heap.count + 1));
	order->growing = (struct sorted_run){ key, order->next_serial++, block, at, at };
	block->users++;
	return NULL;
}

static struct error *order_begin_block(struct order *order, struct block **filling,
				       struct record_home home)
{
	order_close_run(order);
	if (*filling) {
		store_seal(&order->store, *filling);
		store_drop(&order->store, TAKE(*filling));
	}
	TRY(store_new_block(&order->store, filling));
	(*filling)->home = home;
	return NULL;
}

/* A block has left the cache by its turn, and each record's size leads to the next one. */
static inline void prefetch_ahead(const struct block *block, size_t at)
{
	enum { DISTANCE = 2048, LINE = 64 };

	if (at + DISTANCE + LINE < BLOCK_SIZE) {
		__builtin_prefetch(block->data + at + DISTANCE);
		__builtin_prefetch(block->data + at + DISTANCE + LINE);
	}
}

/* For a record that is in the block. */
static inline struct error *order_append(struct order *order, struct block *block, uint32_t at,
					 uint32_t room, uint64_t key)
{
	if (order->growing.block != block || order->growing.end != at || key < order->last_key)
		TRY(order_begin_run(order, block, at, key));
	order->growing.end = at + room;
	order->waiting += room;
	order->last_key = key;
	order->newest = MAX(order->newest, key);
	return NULL;
}

struct error *order_add(struct order *order, const struct record *record,
			const struct recorded_event *event, struct record_home home)
{
	uint32_t room = ALIGN_UP((uint32_t)record->size, 8);
	uint64_t key = record_key(record, event);
	struct block **filling = key ? &order->filling_timed : &order->filling_untimed;

	if (home.block && key && room == record->size)
		return order_append(order, home.block,
				    (uint32_t)((const uint8_t *)record - home.block->data), room,
				    key);
	if (!*filling || (*filling)->size + room > BLOCK_SIZE)
		TRY(order_begin_block(order, filling, home));
	struct block *block = *filling;
	if (home.fd != block->home.fd || room != record->size ||
	    home.offset != block->home.offset + block->size)
		block->home.fd = -1;
	prefetch_ahead(block, block->size);
	memset(block->data + block->size + room - 8, 0, 8);
	memcpy(block->data + block->size, record, record->size);
	block->size += room;
	return order_append(order, block, block->size - room, room, key);
}

void order_end_round(struct order *order)
{
	order_allow(order, order->newest_of_last_round);
	order->newest_of_last_round = order->newest;
}

void order_allow(struct order *order, uint64_t time)
{
	order->limit = MAX(order->limit, time);
}

/* A block that was read again may hold anything, if the file was changed meanwhile. */
static const struct record *run_first(const struct sorted_run *run)
{
	const struct record *record = (const void *)(run->block->data + run->at);

	return record->size >= sizeof(*record) && record->size <= run->end - run->at ? record :
										       NULL;
}

static struct error *order_lend(struct order *order, struct block *block)
{
	if (order->loans.count == order->loans_returned ||
	    vector_last(&order->loans)->block != block) {
		TRY(vector_push(&order->loans, (struct loan){ .block = block }));
		block->users++;
		block->in_use = true;
	}
	return NULL;
}

/* The last key with which the first run stays first, and ready. */
static uint64_t first_run_bound(const struct order *order)
{
	const struct sorted_run *heap = order->heap.items;
	uint64_t bound = order->limit;

	for (size_t i = 1; i < MIN(order->heap.count, 3); i++)
		bound = MIN(bound, heap[i].key - (heap[i].serial < heap->serial));
	return bound;
}

/*
 * Hands out the first run's records for as long as it is first. An attr that comes late in a pipe
 * can show that a waiting record is not the first event's.
 */
static struct error *order_take(struct order *order, struct source_record *records, size_t capacity,
				size_t *count)
{
	struct sorted_run run = *order->heap.items;
	uint64_t bound = first_run_bound(order);
	size_t taken = *count;

	if (!run.block->data)
		TRY(store_load(&order->store, run.block));
	const struct record *record = run_first(&run);
	if (!record)
		return error_new(ERROR_DAMAGED, "the file changed while it was read");
	TRY(order_lend(order, run.block));
	const struct recorded_event *event = record_event_inline(order->recording, record);
	do {
		uint64_t time = run.key || !event ? run.key : record_time(record, &event->attr);

		if (event || record->type >= RECORD_FIRST_OF_FILE)
			records[taken++] = (struct source_record){ record, event, time };
		prefetch_ahead(run.block, run.at);
		run.at += ALIGN_UP((uint32_t)record->size, 8);
		record = run.at < run.end ? run_first(&run) : NULL;
		event = record ? record_event_inline(order->recording, record) : NULL;
		run.key = record ? record_key(record, event) : 0;
	} while (record && run.key <= bound && taken < capacity);
	vector_last(&order->loans)->count += taken - *count;
	*count = taken;
	order->waiting -= run.at - order->heap.items->at;
	if (run.at == run.end)
		store_drop(&order->store, run.block);
	*order->heap.items = run.at == run.end ? order->heap.items[--order->heap.count] : run;
	heap_sink_first(order->heap.items, order->heap.count);
	return NULL;
}

struct error *order_read(struct order *order, struct source_record *records, size_t capacity,
			 size_t *count)
{
	uint64_t waited = order->waiting;

	if (order->growing.key <= order->limit)
		order_close_run(order);
	for (*count = 0; order->heap.count && order->heap.items->key <= order->limit;) {
		if (*count == capacity || (*count && waited - order->waiting >= BATCH_BYTES))
			return NULL;
		struct error *error = order_take(order, records, capacity, count);
		/* These records go out first; the next call gets the same error. */
		if (error)
			return *count && error_discard(error) ? NULL : error;
	}
	/* Late records now wait for their own round, however the input was split into reads. */
	order->limit = 0;
	return NULL;
}

void order_release(struct order *order, size_t count)
{
	while (count && order->loans_returned < order->loans.count) {
		struct loan *loan = &order->loans.items[order->loans_returned];
		size_t returned = MIN(count, loan->count);

		count -= returned;
		loan->count -= returned;
		if (loan->count)
			break;
		store_drop(&order->store, loan->block);
		order->loans_returned++;
	}
	if (order->loans_returned > order->loans.count / 2) {
		order->loans.count -= order->loans_returned;
		memmove(order->loans.items, order->loans.items + order->loans_returned,
			order->loans.count * sizeof(struct loan));
		order->loans_returned = 0;
	}
}

uint64_t order_waiting(const struct order *order)
{
	return order->waiting;
}

void order_free(struct order *order)
{
	if (!order)
		return;
	order_release(order, SIZE_MAX);
	order_close_run(order);
	vector_each(run, &order->heap)
		store_drop(&order->store, run->block);
	store_drop(&order->store, order->filling_timed);
	store_drop(&order->store, order->filling_untimed);
	store_free(&order->store);
	vector_free(&order->heap);
	vector_free(&order->loans);
	free(order);
}
