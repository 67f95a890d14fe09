/* The memory that a walk loads from: the sample's copy of the stack, and perhaps all the rest. */
#pragma once

#include "base/cursor.h"

/* The sampled thread's memory, as it was at the sample. */
struct walk_memory {
	/* Gives false unless all `size` bytes could be read. */
	bool (*read)(struct walk_memory *memory, uint64_t address, void *into, size_t size);
};

struct stack_view {
	uint64_t start; /* the address of the copy's first byte */
	struct bytes copy;
	struct walk_memory *memory; /* for what the copy lacks; or NULL */
};

static inline bool stack_read(const struct stack_view *stack, uint64_t address, uint64_t *word)
{
	uint64_t at = address - stack->start;

	if (UNLIKELY(at >= stack->copy.size || stack->copy.size - at < sizeof(*word)))
		return stack->memory &&
		       stack->memory->read(stack->memory, address, word, sizeof(*word));
	memcpy(word, stack->copy.data + at, sizeof(*word));
	return true;
}
