#include "kernel/aux_area.h"

#include <errno.h>
#include <sys/mman.h>

#include "kernel/perf.h"

/* Longer than any padding that hardware leaves before the end of the area. */
enum { MAX_WITNESS = 16 << 10 };

static size_t witness_size(size_t area_size)
{
	return MIN(area_size / 2, (size_t)MAX_WITNESS);
}

int aux_area_map(struct aux_area *area, const struct ring *ring, size_t size, bool overwritten)
{
	/* A new area is all zeros too. */
	AUTO_FREE uint8_t *witness = overwritten ? calloc(1, witness_size(size)) : NULL;
	size_t offset = (size_t)getpagesize() + ring->size;
	void *memory;

	if (overwritten && !witness)
		return ENOMEM;
	/* The kernel takes only the range that the first page announces. */
	ring->control->aux_offset = offset;
	ring->control->aux_size = size;
	int result = perf_map_aux(ring->fd, offset, size, !overwritten, &memory);
	if (result < 0)
		return -result;
	*area = (struct aux_area){ ring->control, memory, size, .witness = TAKE(witness) };
	return 0;
}

void aux_area_unmap(struct aux_area *area)
{
	if (area->control)
		munmap((void *)area->data, area->size);
	free(area->witness);
	*area = (struct aux_area){ 0 };
}

void aux_ring_detach(struct ring *ring)
{
	size_t page = (size_t)getpagesize(), size = page + ring->size;
	uint8_t *copy =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ring->fd = -1;
	if (copy == MAP_FAILED)
		return;
	memcpy(copy, ring->control, size);
	munmap(ring->control, size);
	ring->control = (void *)copy;
	ring->data = copy + page;
}

void aux_area_copy(const struct aux_area *area, struct aux_span span, void *into)
{
	size_t start = (span.head - span.size) & (area->size - 1);
	size_t first = MIN(span.size, area->size - start);

	memcpy(mempcpy(into, area->data + start, first), area->data, span.size - first);
}

/*
 * In an overwritten area the head is only an offset, which does not tell how often it has gone
 * round. If it has passed its old place, the bytes just before that place have changed, even those
 * that it has yet to reach this time.
 */
static bool has_gone_round(const struct aux_area *area, size_t advance)
{
	size_t size = witness_size(area->size);

	for (size_t back = MIN(size, area->size - advance); back > 0; back--) {
		if (area->data[(area->read - back) & (area->size - 1)] !=
		    area->witness[size - back])
			return true;
	}
	return false;
}

struct aux_span aux_area_unread(const struct aux_area *area)
{
	/* The acquire pairs with the driver's barrier: every byte up to the head is written. */
	uint64_t head = __atomic_load_n(&area->control->aux_head, __ATOMIC_ACQUIRE);
	size_t advance = (head - area->read) & (area->size - 1);

	if (!area->witness)
		return (struct aux_span){ head, MIN(head - area->read, area->size) };
	bool has_gap = has_gone_round(area, advance);
	return (struct aux_span){ head, has_gap ? area->size : advance, has_gap };
}

void aux_area_pass(struct aux_area *area, uint64_t head)
{
	area->read = head;
	if (area->witness) {
		aux_area_copy(area, (struct aux_span){ head, witness_size(area->size) },
			      area->witness);
		return;
	}
	/* The release keeps our reads of the room ahead of the hardware's next writes to it. */
	__atomic_store_n(&area->control->aux_tail, head, __ATOMIC_RELEASE);
}
