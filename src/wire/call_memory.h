/*
 * The memory that a system call's arguments point to. A sample of the event CALL_MEMORY_EVENT has
 * it after its tracepoint's fields, in the raw bytes:
 *
 *	copy...		u64 address, u16 argument, u16 size_place, u32 size, and the bytes, padded
 *to 8 u64 time	by which the reading had ended; 0 if nothing could be read in time u64 size	of
 *the copies
 *
 * A call that returns a socket address replaces the size of the caller's buffer with that of the
 * address, which can be larger. Only the kernel can read the first in time: a sample of
 * CALL_STACK_EVENT has the top of the stack as the call began.
 */
#pragma once

#include "base/cursor.h"

#define CALL_MEMORY_EVENT "syscall_memory"
#define CALL_STACK_EVENT "syscall_stack"

enum { SYSCALL_LIMIT = 1024, SYSCALL_ARGUMENTS = 6, CALL_STACK_SIZE = 1024 };

enum pointee {
	POINTEE_NONE,
	POINTEE_STRING, /* copied without its NUL */
	POINTEE_ADDRESS, /* of a socket; the next argument is its size */
	POINTEE_RETURNED_ADDRESS, /* the next argument points to its size */
	POINTEE_UNKNOWN, /* it is not copied, and the call may write it */
};

/* What the arguments of each call point to, by the call's number. */
struct call_pointees {
	uint8_t of[SYSCALL_LIMIT][SYSCALL_ARGUMENTS]; /* enum pointee */
};

struct memory_copy {
	uint64_t address;
	uint16_t argument;
	/* Of a returned address: how far its size is above the stack pointer, plus 1; or 0. */
	uint16_t size_place;
	struct bytes bytes;
};

/* Gives the copies, and their time. */
static inline struct cursor call_memory_open(struct bytes raw, bool swapped, uint64_t *time)
{
	struct cursor cursor = cursor_over(raw.data, raw.size);

	cursor.swapped = swapped;
	struct cursor footer = cursor;
	cursor_take(&footer, raw.size - 2 * sizeof(uint64_t));
	*time = cursor_u64(&footer);
	uint64_t size = cursor_u64(&footer);
	cursor_take(&cursor, raw.size - 2 * sizeof(uint64_t) - size);
	return cursor_part(&cursor, size);
}

static inline bool call_memory_next(struct cursor *copies, struct memory_copy *copy)
{
	copy->address = cursor_u64(copies);
	copy->argument = cursor_u16(copies);
	copy->size_place = cursor_u16(copies);
	copy->bytes.size = cursor_u32(copies);
	copy->bytes.data = cursor_take(copies, ALIGN_UP(copy->bytes.size, 8));
	return !copies->failed && copy->argument < SYSCALL_ARGUMENTS;
}
