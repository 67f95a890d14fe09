/*
 * An exit's translation: the recipe by which V8 13 would turn an optimized frame back into the
 * interpreter's frames. It gives the exact bytecode of each inlined call, whereas the source
 * positions that Maglev records in a loop are all that of the loop's head.
 */
#pragma once

#include "runtime/v8/heap.h"

struct v8_translated {
	uint64_t shared, bytecode; /* neither is checked */
	int64_t offset;
};

/* Outermost first. Gives their number; 0 if the translation does not parse, or has too many. */
size_t v8_translation_read(const struct v8_heap *heap, uint64_t deopt_data, uint64_t exit_index,
			   struct v8_translated *frames, size_t capacity);
