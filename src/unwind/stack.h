/* The memory that a walk loads from: the sample's copy of the stack, and perhaps all the rest. */
#pragma once

#include "base/cursor.h"

/* The sampled thread's memory, as it was at the sample. */
struct walk_memory {
	/* Gives false unless all `size` bytes could be read. */
	bool (*read)(struct walk_memory *memory, uint64_t address, void *into, size_t size);
	/* Optional. A walk is about to begin, with a copy that ends at this address. */
	void (*prepare)(struct walk_memory *memory, uint64_t copy_end);
};

struct stack_view {
	uint64_t start; /* the address of the copy's first byte */
	struct bytes copy;
	struct walk_memory *memory; /* for what the copy lacks; or NULL */
	bool is_32_bit;
};

/* Loads one word of the program's size. */
static inline bool stack_read(const struct stack_view *stack, uint64_t address, uint64_t *word)
{
	uint64_t at = address - stack->start;
	size_t left = at < stack->copy.size ? stack->copy.size - at : 0;

	if (LIKELY(left >= sizeof(*word) && !stack->is_32_bit)) {
		memcpy(word, stack->copy.data + at, sizeof(*word));
		return true;
	}
	size_t size = stack->is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t);
	uint64_t value = 0;

	if (left >= size)
		memcpy(&value, stack->copy.data + at, size);
	else if (!stack->memory || !stack->memory->read(stack->memory, address, &value, size))
		return false;
	*word = value;
	return true;
}
