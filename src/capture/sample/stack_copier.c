#include "capture/sample/stack_copier.h"

enum {
	RINGS_A_THREAD = 32,
	/* A smaller stack is copied in the time that it takes to put it off. */
	MIN_PUT_OFF = 2048,
	/* Enough work to be worth waking a thread. */
	MIN_BYTES_A_THREAD = 256 << 10,
	/* Little enough to keep the rings' room from the kernel for only a moment. */
	MAX_BYTES_A_THREAD = 2 << 20,
};

struct stack_copy {
	void *to;
	const void *from;
	size_t size;
};

unsigned stack_copier_threads_for(size_t rings)
{
	return (unsigned)MAX(rings / RINGS_A_THREAD, 1);
}

void stack_copier_start(struct stack_copier *copier, unsigned threads)
{
	if (threads > 1)
		error_discard(pool_open(threads, &copier->pool));
}

static bool copy_put_off(struct stack_copier *copier, struct stack_copy copy)
{
	struct ring *ring = copier->ring;

	if (!copier->pool || copy.size < MIN_PUT_OFF || !ring || !ring_contains(ring, copy.from))
		return false;
	if (!ring->is_held && error_discard(vector_push(&copier->held, ring)))
		return false;
	ring->is_held = true;
	return !error_discard(vector_push(&copier->pending, copy));
}

void stack_copier_copy(struct stack_copier *copier, void *to, const void *from, size_t size)
{
	if (copy_put_off(copier, (struct stack_copy){ to, from, size }))
		copier->pending_bytes += size;
	else
		memcpy(to, from, size);
}

bool stack_copier_is_full(const struct stack_copier *copier)
{
	return copier->pending_bytes &&
	       copier->pending_bytes >= (size_t)MAX_BYTES_A_THREAD * pool_size(copier->pool);
}

/* Each thread takes one copy at a time, so the others make up for one that is slow to get a CPU. */
static struct error *copies_make(void *context, UNUSED size_t thread)
{
	struct stack_copier *copier = context;

	for (size_t i; (i = copier->taken++) < copier->pending.count;) {
		const struct stack_copy *copy = &copier->pending.items[i];

		memcpy(copy->to, copy->from, copy->size);
	}
	return NULL;
}

void stack_copier_flush(struct stack_copier *copier)
{
	if (!copier->held.count)
		return;
	size_t threads = MIN(copier->pending_bytes / MIN_BYTES_A_THREAD, pool_size(copier->pool));

	copier->taken = 0;
	if (threads > 1)
		error_discard(pool_for_each(copier->pool, threads, copies_make, copier));
	copies_make(copier, 0);
	vector_each(ring, &copier->held)
		ring_release(*ring);
	copier->pending.count = copier->held.count = copier->pending_bytes = 0;
}

void stack_copier_free(struct stack_copier *copier)
{
	pool_close(copier->pool);
	vector_free(&copier->pending);
	vector_free(&copier->held);
}
