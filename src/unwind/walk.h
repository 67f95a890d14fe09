/*
 * Walks a copy of a user stack, choosing call frame information or the frame pointer for each
 * frame. It never invents a caller: where the next one is in doubt, the walk ends and says why.
 */
#pragma once

#include "unwind/walk_input.h"
#include "wire/chain.h"

/* Fills frames innermost first, and gives their number: none if the ip itself is in no code. */
size_t walk_stack(const struct walk_input *input, struct walk_frame *frames, size_t capacity,
		  enum stack_end *end);
