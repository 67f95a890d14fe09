/* Protocol buffers: a message is an output to write it, and a cursor to read it. */
#pragma once

#include "base/cursor.h"
#include "base/output.h"

enum { PROTOBUF_VARINT = 0, PROTOBUF_BYTES = 2 };

static inline void protobuf_varint(struct output *message, unsigned field, uint64_t value)
{
	output_uleb(message, field << 3 | PROTOBUF_VARINT);
	output_uleb(message, value);
}

/* For a field whose default is zero, which is left out. */
static inline void protobuf_number(struct output *message, unsigned field, uint64_t value)
{
	if (value)
		protobuf_varint(message, field, value);
}

static inline void protobuf_bytes(struct output *message, unsigned field, const void *data,
				  size_t size)
{
	output_uleb(message, field << 3 | PROTOBUF_BYTES);
	output_uleb(message, size);
	output_bytes(message, data, size);
}

/*
 * Moves an inner message or a packed list, with any failure, into a field of the outer message.
 * `inner` is a memory output, and is left empty for reuse: one serves each level of nesting.
 */
static inline void protobuf_nest(struct output *message, unsigned field, struct output *inner)
{
	protobuf_bytes(message, field, inner->data, inner->size);
	message->failure = message->failure ? message->failure : inner->failure;
	inner->size = 0;
}

struct protobuf_field {
	uint64_t number, value;
	struct cursor bytes;
};

/* False at the end. A field that is neither a varint nor bytes fails the cursor. */
static inline bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
	if (!cursor_left(message))
		return false;
	uint64_t tag = cursor_uleb(message);
	*field = (struct protobuf_field){ tag >> 3, cursor_uleb(message), cursor_over(NULL, 0) };
	if ((tag & 7) == PROTOBUF_BYTES)
		field->bytes = cursor_part(message, field->value);
	else if ((tag & 7) != PROTOBUF_VARINT)
		cursor_fail(message);
	return !message->failed;
}

/* A field that is left out is zero, or empty. */
static inline struct protobuf_field protobuf_find(struct cursor message, uint64_t number)
{
	for (struct protobuf_field field; protobuf_next(&message, &field);)
		if (field.number == number)
			return field;
	return (struct protobuf_field){ .bytes = cursor_over(NULL, 0) };
}
