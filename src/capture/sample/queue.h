/*
 * Records on their way from the thread that drains the rings (the producer) to the thread that
 * works on them (the consumer), first in, first out. Memory is taken in blocks and reused, so it
 * follows the backlog and not the number of records. The producer bounds it by queue_backlog().
 */
#pragma once

#include <pthread.h>

#include "wire/source.h"

struct queue_place {
	struct queue_block *block;
	size_t offset;
};

/* Start with queue_init(). */
struct queue {
	pthread_mutex_t lock; /* guards the next four */
	struct queue_block *spare;
	size_t spare_count;
	size_t idle_count; /* the fewest spare blocks since the last trim */
	struct queue_place published;
	_Atomic size_t blocks_in_use;

	struct queue_place write; /* the producer's */
	struct queue_place released, read, collected; /* the consumer's */
};

MUST_CHECK struct error *queue_init(struct queue *queue);
void queue_free(struct queue *queue);

/* Room for a record of up to `size` bytes, until the next call; NULL when memory runs out. */
struct record *queue_reserve(struct queue *queue, size_t size);
/* Adds the record that was written there. Its header gives its size. */
void queue_commit(struct queue *queue, const struct recorded_event *event, uint64_t time);
/* queue_reserve() and queue_commit(), for a complete record. False when memory runs out. */
bool queue_add(struct queue *queue, const struct source_record *record);
/* Offers the consumer all that was added. Returns whether any of it is new. */
bool queue_publish(struct queue *queue);
/* The memory that records take up, in bytes. Either thread. */
size_t queue_backlog(const struct queue *queue);

/* Frees some of the memory that has not been used since the last call. Either thread. */
void queue_trim(struct queue *queue);

/* Lets queue_read() go on to the end of what has been published. */
void queue_collect(struct queue *queue);
/* Returns how many records it read. They stay valid until they are released. */
size_t queue_read(struct queue *queue, struct source_record *records, size_t capacity);
/* The oldest `count` records that were read are no longer needed. */
void queue_release(struct queue *queue, size_t count);
