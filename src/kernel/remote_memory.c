#include "kernel/remote_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/id_map.h"
#include "base/vector.h"

enum {
	BLOCK = 256,
	PAGE = 4096, /* no architecture's is smaller */
	/*
	 * The kernel looks up each piece's mapping anew, which costs more than copying a page. A
	 * gap that is shorter than a page cannot hold one that is not mapped.
	 */
	MAX_BRIDGED_GAP = PAGE - BLOCK,
	MIN_READ_AHEAD = 1024,
	MAX_READ_AHEAD = 64 << 10,
	STACK_READ_AHEAD = 256 << 10,
	MAX_LOOK_SIZE = 64 << 20,
	/* A larger buffer is given back after a look that needed little of it. */
	KEPT_BUFFER_SIZE = 4 << 20,
	PIECES_A_CALL = 1024,
	THREADS_REMEMBERED = 64,
};

/* A range of addresses. */
struct piece {
	uint64_t start, end;
};

/* The blocks of one page that one fetch has brought. */
struct extent {
	uint32_t offset; /* in the buffer */
	uint32_t older; /* another extent of the page, or NO_ID */
	uint16_t start, end; /* in the page */
	uint16_t used; /* a bit for each block of the page that this look has read from here */
};

/* What the last look at a thread used, in the order of first use. */
struct habit {
	int32_t tid;
	VECTOR(struct piece) pieces;
	bool is_current; /* no look since has done without memory */
	bool has_steady_stack; /* the pieces of the look before held all that it needed of that */
};

struct remote_memory {
	int32_t tid;
	bool has_habit, was_used, is_forbidden;
	uint64_t stack, fetched_at;
	VECTOR(uint8_t) buffer;
	VECTOR(struct extent) extents;
	size_t first_of_habit, end_of_habit; /* the extents that the habit's pieces brought */
	struct id_map newest_extent_by_page;
	/* Most reads are of the next field of the same object. */
	uint64_t last_block;
	uint32_t last_offset; /* or NO_ID */
	struct habit *habit;
	uint64_t last_miss_end, read_ahead;
	struct habit habits[THREADS_REMEMBERED];
};

struct remote_memory *remote_memory_new(void)
{
	return calloc(1, sizeof(struct remote_memory));
}

static void fetched_free(struct remote_memory *memory)
{
	vector_free(&memory->buffer);
	vector_free(&memory->extents);
	id_map_free(&memory->newest_extent_by_page);
	memory->newest_extent_by_page = (struct id_map){ 0 };
}

void remote_memory_begin(struct remote_memory *memory, int32_t tid)
{
	if (memory->buffer.capacity > MAX(KEPT_BUFFER_SIZE, 4 * memory->buffer.count))
		fetched_free(memory);
	if (memory->extents.count)
		id_map_clear(&memory->newest_extent_by_page);
	memory->tid = tid;
	memory->has_habit = memory->was_used = memory->is_forbidden = false;
	memory->buffer.count = memory->extents.count = memory->last_miss_end = memory->stack = 0;
	memory->last_offset = NO_ID;
	memory->habit = &memory->habits[(uint32_t)tid % THREADS_REMEMBERED];
}

/* The piece's bytes are in the buffer at `offset`. */
static struct error *extents_add(struct remote_memory *memory, struct piece piece, size_t offset)
{
	for (uint64_t size; piece.start < piece.end; piece.start += size, offset += size) {
		uint64_t page = piece.start / PAGE, start = piece.start % PAGE;

		size = MIN(piece.end - piece.start, PAGE - start);
		struct extent extent = { (uint32_t)offset,
					 id_map_get(&memory->newest_extent_by_page, page),
					 (uint16_t)start, (uint16_t)(start + size) };
		TRY(vector_push(&memory->extents, extent));
		TRY(id_map_set(&memory->newest_extent_by_page, page,
			       (uint32_t)memory->extents.count - 1));
	}
	return NULL;
}

/* The kernel stops at the first page that it cannot read, so later pieces may be left out. */
static void pieces_fetch(struct remote_memory *memory, const struct piece *pieces, size_t count)
{
	struct iovec remote[PIECES_A_CALL];
	size_t offset = memory->buffer.count, size = 0;

	for (size_t i = 0; i < count; i++) {
		remote[i] =
			(struct iovec){ (void *)pieces[i].start, pieces[i].end - pieces[i].start };
		size += remote[i].iov_len;
	}
	if (memory->is_forbidden || offset + size > MAX_LOOK_SIZE ||
	    error_discard(vector_reserve(&memory->buffer, offset + size)))
		return;
	ssize_t got = process_vm_readv(memory->tid,
				       &(struct iovec){ memory->buffer.items + offset, size }, 1,
				       remote, count, 0);
	memory->fetched_at = clock_now();
	memory->is_forbidden = got < 0 && (errno == EPERM || errno == ENOSYS);
	memory->buffer.count += got > 0 ? (size_t)got / BLOCK * BLOCK : 0;
	for (size_t i = 0; i < count && offset < memory->buffer.count;
	     offset += remote[i++].iov_len) {
		uint64_t end =
			pieces[i].start + MIN(remote[i].iov_len, memory->buffer.count - offset);

		if (error_discard(
			    extents_add(memory, (struct piece){ pieces[i].start, end }, offset)))
			return;
	}
}

static void habit_fetch(struct remote_memory *memory)
{
	const struct habit *habit = memory->habit;

	if (memory->has_habit)
		return;
	memory->has_habit = true;
	memory->first_of_habit = memory->extents.count;
	for (size_t at = 0; habit->tid == memory->tid && at < habit->pieces.count;
	     at += PIECES_A_CALL)
		pieces_fetch(memory, habit->pieces.items + at,
			     MIN(habit->pieces.count - at, (size_t)PIECES_A_CALL));
	memory->end_of_habit = memory->extents.count;
}

static bool is_of_habit(const struct remote_memory *memory, const struct extent *extent)
{
	size_t id = (size_t)(extent - memory->extents.items);

	return id >= memory->first_of_habit && id < memory->end_of_habit;
}

void remote_memory_prefetch(struct remote_memory *memory, uint64_t stack)
{
	struct habit *habit = memory->habit;
	bool is_known = habit->tid == memory->tid;

	memory->stack = stack / BLOCK * BLOCK;
	if (stack && !(is_known && habit->has_steady_stack))
		pieces_fetch(memory,
			     &(struct piece){ memory->stack, memory->stack + STACK_READ_AHEAD }, 1);
	if (is_known && (stack || habit->is_current))
		habit_fetch(memory);
	habit->is_current &= !is_known;
}

static void habit_add(struct habit *habit, uint64_t block)
{
	/* A walk takes turns between a few places, such as a stack and the objects that it names.
	 */
	enum { PIECES_TRIED = 4 };

	for (size_t i = habit->pieces.count; i > 0 && i + PIECES_TRIED > habit->pieces.count; i--) {
		struct piece *piece = &habit->pieces.items[i - 1];

		if (block + BLOCK + MAX_BRIDGED_GAP >= piece->start &&
		    block <= piece->end + MAX_BRIDGED_GAP) {
			*piece = (struct piece){ MIN(piece->start, block),
						 MAX(piece->end, block + BLOCK) };
			return;
		}
	}
	error_discard(vector_push(&habit->pieces, (struct piece){ block, block + BLOCK }));
}

/* Misses that follow each other closely are a walk up a stack of small frames. */
static void miss_fetch(struct remote_memory *memory, uint64_t block)
{
	bool is_next = block - memory->last_miss_end < 4 * MIN_READ_AHEAD;

	memory->read_ahead = is_next ? MIN(4 * memory->read_ahead, MAX_READ_AHEAD) : MIN_READ_AHEAD;
	memory->last_miss_end = block + MIN(memory->read_ahead, UINT64_MAX - block) / BLOCK * BLOCK;
	pieces_fetch(memory, &(struct piece){ block, memory->last_miss_end }, 1);
}

static struct extent *extent_find(const struct remote_memory *memory, uint64_t block)
{
	for (uint32_t id = id_map_get(&memory->newest_extent_by_page, block / PAGE); id != NO_ID;) {
		struct extent *extent = &memory->extents.items[id];

		if (block % PAGE >= extent->start && block % PAGE < extent->end)
			return extent;
		id = extent->older;
	}
	return NULL;
}

static void habit_renew(struct remote_memory *memory)
{
	struct habit *habit = memory->habit;

	habit_fetch(memory);
	habit->tid = memory->tid;
	habit->pieces.count = 0;
	habit->is_current = habit->has_steady_stack = memory->was_used = true;
}

/* Where the block is in the buffer, or NO_ID. */
static uint32_t block_find(struct remote_memory *memory, uint64_t block)
{
	if (!memory->was_used)
		habit_renew(memory);

	struct extent *extent = extent_find(memory, block);
	uint16_t bit = (uint16_t)(1 << block % PAGE / BLOCK);

	if (!extent) {
		miss_fetch(memory, block);
		if (!(extent = extent_find(memory, block)))
			return NO_ID;
	}
	if (!is_of_habit(memory, extent) && block - memory->stack < STACK_READ_AHEAD)
		memory->habit->has_steady_stack = false;
	if (!(extent->used & bit))
		habit_add(memory->habit, block);
	extent->used |= bit;
	return extent->offset + (uint32_t)(block % PAGE) - extent->start;
}

static const uint8_t *block_get(struct remote_memory *memory, uint64_t block)
{
	if (memory->last_offset == NO_ID || memory->last_block != block) {
		memory->last_block = block;
		memory->last_offset = block_find(memory, block);
	}
	return memory->last_offset == NO_ID ? NULL : memory->buffer.items + memory->last_offset;
}

bool remote_memory_read(struct remote_memory *memory, uint64_t address, void *into, size_t size)
{
	for (size_t done = 0; done < size;) {
		size_t skipped = (address + done) % BLOCK, part = MIN(size - done, BLOCK - skipped);
		const uint8_t *block = block_get(memory, address + done - skipped);

		if (!block)
			return false;
		/* gcc would make a memcpy() of at most a block into `rep movs`, which starts
		 * slowly. */
		memmove((uint8_t *)into + done, block + skipped, part);
		done += part;
	}
	return true;
}

bool remote_memory_was_used(const struct remote_memory *memory)
{
	return memory->was_used;
}

uint64_t remote_memory_fetched_at(const struct remote_memory *memory)
{
	return memory->fetched_at;
}

bool remote_memory_is_forbidden(const struct remote_memory *memory)
{
	return memory->is_forbidden;
}

void remote_memory_free(struct remote_memory *memory)
{
	if (!memory)
		return;
	for (size_t i = 0; i < THREADS_REMEMBERED; i++)
		vector_free(&memory->habits[i].pieces);
	fetched_free(memory);
	free(memory);
}
