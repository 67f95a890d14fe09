#include "capture/sample/queue.h"

/* A block holds several of the largest records. */
enum { BLOCK_SIZE = 256 << 10, ALWAYS_SPARE = 16, READ_AHEAD = 4096 };

struct entry {
	const struct recorded_event *event;
	uint64_t time;
	struct record record;
};

struct queue_block {
	/* The producer sets both when it moves on, before it publishes a place in a later block. */
	struct queue_block *next;
	size_t size;
	_Alignas(struct entry) char data[BLOCK_SIZE];
};

static size_t entry_size(size_t record_size)
{
	return offsetof(struct entry, record) + ALIGN_UP(record_size, _Alignof(struct entry));
}

static size_t entry_size_of(const struct entry *entry)
{
	return entry_size(live_record_size(&entry->record));
}

static struct entry *entry_at(struct queue_place place)
{
	return (struct entry *)(place.block->data + place.offset);
}

static bool place_equal(struct queue_place a, struct queue_place b)
{
	return a.block == b.block && a.offset == b.offset;
}

static struct queue_block *block_take(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	struct queue_block *block = queue->spare;
	if (block) {
		queue->spare = block->next;
		queue->spare_count--;
		queue->idle_count = MIN(queue->idle_count, queue->spare_count);
	}
	pthread_mutex_unlock(&queue->lock);
	if (!block && !(block = malloc(sizeof(*block))))
		return NULL;
	block->next = NULL;
	queue->blocks_in_use++;
	return block;
}

static void block_give_back(struct queue *queue, struct queue_block *block)
{
	pthread_mutex_lock(&queue->lock);
	block->next = queue->spare;
	queue->spare = block;
	queue->spare_count++;
	pthread_mutex_unlock(&queue->lock);
	queue->blocks_in_use--;
}

static void blocks_free(struct queue_block *block)
{
	for (struct queue_block *next; block; block = next) {
		next = block->next;
		free(block);
	}
}

/* A new block's page faults cost five times what filling it does, so blocks go only by degrees. */
void queue_trim(struct queue *queue)
{
	enum { SHARE_TO_FREE = 4 };
	struct queue_block *unwanted = NULL;

	pthread_mutex_lock(&queue->lock);
	size_t excess = queue->idle_count - MIN(queue->idle_count, ALWAYS_SPARE);

	for (size_t left = (excess + SHARE_TO_FREE - 1) / SHARE_TO_FREE; left > 0; left--) {
		struct queue_block *block = queue->spare;

		queue->spare = block->next;
		queue->spare_count--;
		block->next = unwanted;
		unwanted = block;
	}
	queue->idle_count = queue->spare_count;
	pthread_mutex_unlock(&queue->lock);
	blocks_free(unwanted);
}

struct error *queue_init(struct queue *queue)
{
	*queue = (struct queue){ .lock = PTHREAD_MUTEX_INITIALIZER };
	TRY_ALLOCATE(queue->write.block = block_take(queue));
	queue->published = queue->released = queue->read = queue->collected = queue->write;
	return NULL;
}

void queue_free(struct queue *queue)
{
	blocks_free(queue->released.block);
	blocks_free(queue->spare);
}

struct record *queue_reserve(struct queue *queue, size_t size)
{
	struct queue_place *write = &queue->write;

	if (entry_size(size) > BLOCK_SIZE - write->offset) {
		struct queue_block *block = block_take(queue);

		if (!block)
			return NULL;
		write->block->size = write->offset;
		write->block->next = block;
		*write = (struct queue_place){ .block = block };
	}
	return &entry_at(*write)->record;
}

void queue_commit(struct queue *queue, const struct recorded_event *event, uint64_t time)
{
	struct entry *entry = entry_at(queue->write);

	entry->event = event;
	entry->time = time;
	queue->write.offset += entry_size_of(entry);
}

bool queue_add(struct queue *queue, const struct source_record *record)
{
	struct record *copy = queue_reserve(queue, live_record_size(record->record));

	if (!copy)
		return false;
	memcpy(copy, record->record, live_record_size(record->record));
	queue_commit(queue, record->event, record->time);
	return true;
}

bool queue_publish(struct queue *queue)
{
	/* Only the producer changes `published`, so it may look without the lock. */
	if (place_equal(queue->published, queue->write))
		return false;
	pthread_mutex_lock(&queue->lock);
	queue->published = queue->write;
	pthread_mutex_unlock(&queue->lock);
	return true;
}

size_t queue_backlog(const struct queue *queue)
{
	return (queue->blocks_in_use - 1) * BLOCK_SIZE;
}

void queue_collect(struct queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->collected = queue->published;
	pthread_mutex_unlock(&queue->lock);
}

/* The size of the block that holds `limit` is not known yet, and is not needed. */
static bool place_ends_block(struct queue_place place, struct queue_place limit)
{
	return place.block != limit.block && place.offset == place.block->size;
}

size_t queue_read(struct queue *queue, struct source_record *records, size_t capacity)
{
	struct queue_place *read = &queue->read;
	size_t count = 0;

	while (count < capacity && !place_equal(*read, queue->collected)) {
		if (place_ends_block(*read, queue->collected)) {
			*read = (struct queue_place){ .block = read->block->next };
			continue;
		}
		const struct entry *entry = entry_at(*read);
		/*
		 * Each entry's size locates the next, so without a prefetch the cache misses would
		 * be serial.
		 */
		if (read->offset + READ_AHEAD < BLOCK_SIZE)
			__builtin_prefetch((const char *)entry + READ_AHEAD);
		records[count++] =
			(struct source_record){ &entry->record, entry->event, entry->time };
		read->offset += entry_size_of(entry);
	}
	return count;
}

void queue_release(struct queue *queue, size_t count)
{
	struct queue_place *released = &queue->released;

	for (; count > 0; count--) {
		while (place_ends_block(*released, queue->read)) {
			struct queue_block *done = released->block;

			*released = (struct queue_place){ .block = done->next };
			block_give_back(queue, done);
		}
		released->offset += entry_size_of(entry_at(*released));
	}
}
