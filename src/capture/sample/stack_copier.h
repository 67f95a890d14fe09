/*
 * Shares out the copying of stacks from the rings to the queue, which is most of the drain's work
 * on a large machine. The drain merges the records and sets aside their room in the queue. The
 * rings keep the stacks until enough have gathered for several threads to copy them at once. One
 * thread at a time calls everything here.
 */
#pragma once

#include "base/pool.h"
#include "base/vector.h"
#include "kernel/ring.h"

/* All zeros is ready, and copies each stack at once. */
struct stack_copier {
	struct pool *pool;
	struct ring *ring; /* the caller's to set: that of the record at hand, or NULL */
	VECTOR(struct stack_copy) pending;
	VECTOR(struct ring *) held;
	size_t pending_bytes;
	_Atomic size_t taken; /* of the pending copies, during a flush */
};

/* How many threads should copy for that many rings of samples, the caller included. */
unsigned stack_copier_threads_for(size_t rings);
/* Starts the other threads, with the caller's priority. A failure leaves it all to the caller. */
void stack_copier_start(struct stack_copier *copier, unsigned threads);

/* As memcpy(), but `to` may be filled as late as the next stack_copier_flush(). */
void stack_copier_copy(struct stack_copier *copier, void *to, const void *from, size_t size);
/* Whether enough is pending for a flush to keep every thread busy. */
bool stack_copier_is_full(const struct stack_copier *copier);
/* Makes the pending copies, and gives the rings' room back to the kernel. */
void stack_copier_flush(struct stack_copier *copier);
void stack_copier_free(struct stack_copier *copier);
