/* The two wire types of protocol buffers that a profile needs. */
#pragma once

#include "base/output.h"

enum { PROTOBUF_VARINT = 0, PROTOBUF_BYTES = 2 };

/* Zero is every field's default, and is left out. */
static inline void protobuf_number(struct output *message, unsigned field, uint64_t value)
{
	if (value == 0)
		return;
	output_uleb(message, field << 3 | PROTOBUF_VARINT);
	output_uleb(message, value);
}

static inline void protobuf_bytes(struct output *message, unsigned field, const void *data,
				  size_t size)
{
	output_uleb(message, field << 3 | PROTOBUF_BYTES);
	output_uleb(message, size);
	output_bytes(message, data, size);
}

/* Moves an inner message, or a packed list, into its field. A failure moves with it. */
static inline void protobuf_nest(struct output *message, unsigned field, struct output *inner)
{
	protobuf_bytes(message, field, inner->data, inner->size);
	message->failure = message->failure ? message->failure : inner->failure;
	inner->size = 0;
}
