/*
 * Walks a copy of a user stack, choosing call frame information or the frame pointer for each
 * frame. It never invents a caller: where the next one is in doubt, the walk ends and says why.
 */
#pragma once

#include "unwind/rule.h"
#include "wire/chain.h"

/* The sampled process's code. */
struct walk_code {
	/*
	 * The rule for the instruction at the address or, for a return address, for the call before
	 * it. NULL if no code is there. The pointer is the caller's own handle on the frame.
	 */
	const struct unwind_rule *(*rule_at)(struct walk_code *code, uint64_t address,
					     bool is_return);
	/* Up to `size` bytes, or none if they are not at hand. Used only to check a guess. */
	struct bytes (*bytes_at)(struct walk_code *code, uint64_t address, size_t size);
};

struct walk_frame {
	const struct unwind_rule *rule;
	uint64_t address;
};

struct walk_input {
	const struct unwind_arch *arch;
	struct walk_code *code;
	const struct registers *registers;
	struct bytes stack;
	/* The kernel's walk of the frame pointers, from the ip on, to join where the copy ends. */
	const uint64_t *chain;
	size_t chain_length;
};

/* Fills frames innermost first, and gives their number: none if the ip itself is in no code. */
size_t walk_stack(const struct walk_input *input, struct walk_frame *frames, size_t capacity,
		  enum stack_end *end);
