/*
 * The one way to read binary input. A read past the end gives zeros and sets `failed` for good, so
 * a parser reads a whole structure and checks once.
 */
#pragma once

#include <string.h>

#include "base/common.h"

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	bool swapped; /* the input has the other byte order */
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	const uint8_t *start = data ? data : "";

	return (struct cursor){ .at = start, .end = start + size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* Passes over `size` bytes and points to them; NULL if there are fewer. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
	if (UNLIKELY(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return cursor->at - size;
}

static inline const void *cursor_take_array(struct cursor *cursor, uint64_t count, size_t size)
{
	uint64_t total;

	return cursor_take(cursor,
			   __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

/* Passes over `size` bytes and gives a cursor over just those. */
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
	const void *data = cursor_take(cursor, size);
	struct cursor part = cursor_over(data, data ? size : 0);

	part.swapped = cursor->swapped;
	part.failed = cursor->failed;
	return part;
}

static inline void cursor_copy(struct cursor *cursor, void *into, size_t size)
{
	const void *data = cursor_take(cursor, size);

	if (data)
		memcpy(into, data, size);
	else
		memset(into, 0, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	uint8_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

#define DEFINE_CURSOR_READ(bits)                                                         \
	static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)               \
	{                                                                                \
		uint##bits##_t value;                                                    \
		cursor_copy(cursor, &value, sizeof(value));                              \
		return UNLIKELY(cursor->swapped) ? __builtin_bswap##bits(value) : value; \
	}
DEFINE_CURSOR_READ(16) /* cursor_u16() */
DEFINE_CURSOR_READ(32) /* cursor_u32() */
DEFINE_CURSOR_READ(64) /* cursor_u64() */

uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
/* A string that ends in a NUL, in place; "" if the input ends first. */
const char *cursor_text(struct cursor *cursor);
