/*
 * V8's objects, as one look sees them. An object is given by its tagged pointer, and 0 stands for
 * none: every field of it reads as 0.
 */
#pragma once

#include "runtime/look.h"
#include "runtime/v8/layout.h"

struct v8_heap {
	struct look *look;
	const struct v8_layout *layout;
};

enum { V8_WORD = 8, V8_ARRAY_LENGTH = 8, V8_ARRAY_DATA = 16 };

static inline bool v8_is_object(uint64_t word)
{
	return word % V8_WORD == 1 && word >> 47 == 0 && word > UINT16_MAX;
}

static inline bool v8_is_smi(uint64_t word)
{
	return (uint32_t)word == 0;
}

static inline int32_t v8_smi(uint64_t word)
{
	return (int32_t)(word >> 32);
}

static inline uint64_t v8_address(uint64_t object, int64_t offset)
{
	return object - 1 + (uint64_t)offset;
}

static inline uint64_t v8_field(const struct v8_heap *heap, uint64_t object, int64_t offset)
{
	return v8_is_object(object) ? look_u64(heap->look, v8_address(object, offset)) : 0;
}

static inline uint32_t v8_field_u32(const struct v8_heap *heap, uint64_t object, int64_t offset)
{
	return v8_is_object(object) ? look_u32(heap->look, v8_address(object, offset)) : 0;
}

/* The object if it has the type, or else 0. If the collector is moving it, gives the new copy. */
uint64_t v8_as(const struct v8_heap *heap, uint64_t object, int32_t type);

/* Of any kind of array. */
uint32_t v8_length(const struct v8_heap *heap, uint64_t array);
/* 0 if the index is out of range. A weak reference is given as a strong one. */
uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int64_t index);

/* In UTF-16 code units; -1 if the object is no string. */
int64_t v8_string_length(const struct v8_heap *heap, uint64_t string);
bool v8_string_read(const struct v8_heap *heap, uint64_t string, uint32_t start, uint32_t count,
		    uint16_t *units);
/* Cuts the text to fit. Gives false, and "", if the object is no string. */
bool v8_string_to_utf8(const struct v8_heap *heap, uint64_t string, char *text, size_t size);

/* Reads a range of bytes in order. Past the end it gives zeros, and sets `failed`. */
struct v8_bytes {
	struct look *look;
	uint64_t next, end;
	bool failed;
	size_t at, size;
	uint8_t buffer[256];
};

/* `data` is the offset of the array's first byte. */
struct v8_bytes v8_bytes_of(const struct v8_heap *heap, uint64_t array, int32_t data);
uint8_t v8_bytes_next(struct v8_bytes *bytes);
/* Seven bits a byte, the lowest first. */
uint64_t v8_bytes_varint(struct v8_bytes *bytes);

static inline bool v8_bytes_remain(const struct v8_bytes *bytes)
{
	return !bytes->failed && (bytes->at < bytes->size || bytes->next < bytes->end);
}
