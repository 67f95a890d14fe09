/*
 * A buffer for text or bytes, which either grows in memory or drains to an fd. A failure is
 * remembered and later writes are dropped, so a writer checks once, with output_flush(). Numbers
 * are written the same in every locale. One thread.
 */
#pragma once

#include <string.h>

#include "base/error.h"

/* All zeros is an empty output that grows in memory. */
struct output {
	char *data;
	size_t size;
	size_t capacity;
	int fd;
	const char *name; /* of the fd, for messages; NULL in memory */
	int failure; /* the errno of the first failure, or 0 */
};

#define AUTO_OUTPUT CLEANUP(output_free)

/* The fd and its name stay the caller's. */
static inline struct output output_to(int fd, const char *name)
{
	return (struct output){ .fd = fd, .name = name };
}

/* Retries short and interrupted writes, and waits on a non-blocking fd. Gives 0 or an errno. */
int file_write_all(int fd, const void *data, size_t size);

bool output_make_room(struct output *output, size_t size);

/* Space for `size` more bytes, which count as written; NULL after a failure. */
static inline char *output_claim(struct output *output, size_t size)
{
	if (UNLIKELY(size >= output->capacity - output->size) && !output_make_room(output, size))
		return NULL;
	output->size += size;
	return output->data + output->size - size;
}

static inline void output_bytes(struct output *output, const void *data, size_t size)
{
	char *space = output_claim(output, size);

	if (space && size)
		memcpy(space, data, size);
}

static inline void output_char(struct output *output, char character)
{
	output_bytes(output, &character, 1);
}

static inline void output_text(struct output *output, const char *text)
{
	output_bytes(output, text, strlen(text));
}

/* Binary, in the host's byte order. */
static inline void output_u32(struct output *output, uint32_t value)
{
	output_bytes(output, &value, sizeof(value));
}

static inline void output_u64(struct output *output, uint64_t value)
{
	output_bytes(output, &value, sizeof(value));
}

void output_uleb(struct output *output, uint64_t value);
/* Writes nothing if the count is not positive. */
void output_repeat(struct output *output, char character, ptrdiff_t count);
/* Much faster than output_format(). Padded with spaces on the left to `width`. */
void output_decimal(struct output *output, uint64_t value, int width);
void output_hex(struct output *output, uint64_t value, int width);
void output_signed(struct output *output, int64_t value);
PRINTF_LIKE(2, 3)
void output_format(struct output *output, const char *format, ...);

/* What a memory output holds, followed by a NUL, until the next write; "" after a failure. */
const char *output_string(struct output *output);
/* Drains what is pending, if there is an fd, and gives the first failure. */
MUST_CHECK struct error *output_flush(struct output *output);
/* Drops what is pending. */
void output_free(struct output *output);
