#include "kernel/ring.h"

#include <errno.h>
#include <sys/mman.h>

#include "kernel/perf.h"

/* A record's size is 16 bits wide. */
enum { RECORD_SIZE_LIMIT = 64 * 1024 };
enum { STEPS_OF_TAIL = 64 };

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

int ring_map(struct ring *ring, int fd, size_t size, bool backward)
{
	AUTO_FREE uint8_t *spare = malloc(MIN(size, RECORD_SIZE_LIMIT));
	void *memory;

	if (!spare)
		return ENOMEM;
	/* The kernel overwrites a ring whose reader cannot write back how far it has come. */
	int result = perf_map(fd, page_size() + size, !backward, &memory);
	if (result < 0)
		return -result;
	*ring = (struct ring){ .control = memory,
			       .data = (const uint8_t *)memory + page_size(),
			       .size = size,
			       .fd = fd,
			       .may_hide_loss = backward || size <= RECORD_SIZE_LIMIT,
			       .spare = TAKE(spare) };
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, page_size() + ring->size);
	free(ring->spare);
	*ring = (struct ring){ .fd = ring->fd };
}

/* The acquire pairs with the kernel's release: every byte up to the head is written. */
static uint64_t ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* The release keeps our reads of the space ahead of the kernel's next writes to it. */
static void ring_give_back(struct ring *ring)
{
	if (ring->is_held || ring->given_back == ring->read)
		return;
	ring->given_back = ring->read;
	__atomic_store_n(&ring->control->data_tail, ring->read, __ATOMIC_RELEASE);
}

/* Records are aligned to 8 bytes, so a header never wraps. */
static const struct record *ring_header_at(const struct ring *ring, uint64_t position)
{
	return (const struct record *)(ring->data + (position & (ring->size - 1)));
}

static const struct record *ring_record_at(const struct ring *ring, uint64_t position, void *spare)
{
	const struct record *record = ring_header_at(ring, position);
	size_t size = record->size, to_end = ring->size - (position & (ring->size - 1));

	if (LIKELY(size <= to_end))
		return record;
	memcpy(mempcpy(spare, record, to_end), ring->data, size - to_end);
	return spare;
}

static bool ring_has_whole_record(const struct ring *ring, uint64_t position, uint64_t room)
{
	size_t size = room ? ring_header_at(ring, position)->size : 0;

	return size >= sizeof(struct record) && size <= room;
}

size_t ring_refresh(struct ring *ring)
{
	uint64_t head = ring_head(ring);

	if (head != ring->head)
		ring->may_hide_loss = head - ring->given_back + RECORD_SIZE_LIMIT > ring->size;
	ring->head = head;
	return head - ring->read;
}

const struct record *ring_peek(struct ring *ring)
{
	if (LIKELY(ring_has_whole_record(ring, ring->read, ring->head - ring->read)))
		return ring_record_at(ring, ring->read, ring->spare);
	/* Nothing after a malformed header can be found, but the head is always a boundary. */
	ring->read = ring->head;
	ring_give_back(ring);
	return NULL;
}

void ring_advance(struct ring *ring, const struct record *record)
{
	ring->read += record->size;
	/* The tail shares a cache line with the head, so each store of it slows the writer down. */
	if (ring->read - ring->given_back >= ring->size / STEPS_OF_TAIL)
		ring_give_back(ring);
}

/* The spare stays too: the kernel cannot wrap a second time before the first record is given back.
 */
bool ring_contains(const struct ring *ring, const void *address)
{
	return (uintptr_t)address - (uintptr_t)ring->data < ring->size ||
	       (uintptr_t)address - (uintptr_t)ring->spare < MIN(ring->size, RECORD_SIZE_LIMIT);
}

void ring_release(struct ring *ring)
{
	ring->is_held = false;
	ring_give_back(ring);
}

const struct record *ring_next(struct ring *ring)
{
	ring_give_back(ring);
	const struct record *record = ring_peek(ring);
	if (record)
		ring->read += record->size;
	return record;
}

static uint64_t ring_tail(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_tail, __ATOMIC_SEQ_CST);
}

const struct record *ring_look_ahead(const struct ring *ring, uint64_t *position, void *spare)
{
	uint64_t tail = ring_tail(ring), head = ring_head(ring), start = MAX(*position, tail);

	*position = head;
	if (start >= head || !ring_has_whole_record(ring, start, head - start))
		return NULL;
	const struct record *record = ring_record_at(ring, start, spare);
	*position = start + record->size;
	return record;
}

bool ring_has_given_back(const struct ring *ring, uint64_t position)
{
	return ring_tail(ring) > position;
}

bool ring_is_half_full(const struct ring *ring)
{
	uint64_t tail = ring_tail(ring);

	return ring_head(ring) - tail >= ring->size / 2;
}

/*
 * A backward ring's head falls from 0, and is where the newest record begins. The oldest record may
 * have lost its end to it.
 */
static struct error *ring_copy_backward(struct ring *ring, struct output *into)
{
	uint64_t head = ring_head(ring), room = MIN(ring->read - head, ring->size), whole = 0;

	while (ring_has_whole_record(ring, head + whole, room - whole))
		whole += ring_header_at(ring, head + whole)->size;
	char *space = output_claim(into, whole);
	TRY_ALLOCATE(space);
	for (uint64_t done = 0; done < whole;) {
		const struct record *record = ring_record_at(ring, head + done, ring->spare);

		done += record->size;
		memcpy(space + whole - done, record, record->size);
	}
	ring->read = head;
	return NULL;
}

struct error *ring_snapshot(struct ring *ring, struct output *into)
{
	int result = perf_ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);

	if (result < 0)
		return error_system(-result, "cannot pause a ring");
	/*
	 * Pausing does not wait for a record that another CPU is writing, which takes far less than
	 * this.
	 */
	usleep(100);
	struct error *error = ring_copy_backward(ring, into);
	perf_ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
	return error;
}
