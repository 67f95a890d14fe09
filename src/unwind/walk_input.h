/* What a walk is given, and the frames that it gives back. */
#pragma once

#include "unwind/rule.h"

/* The sampled process's code. */
struct walk_code {
	/*
	 * The rule for the instruction at the address or, for a return address, for the call before
	 * it. NULL if no code is there. The pointer is the caller's own handle on the frame.
	 */
	const struct unwind_rule *(*rule_at)(struct walk_code *code, uint64_t address,
					     bool is_return);
	/* Up to `size` bytes, or none if they are not at hand. Only heuristics read code. */
	struct bytes (*bytes_at)(struct walk_code *code, uint64_t address, size_t size);
};

struct walk_frame {
	const struct unwind_rule *rule; /* NULL only for a runtime's frame in no known code */
	uint64_t address;
	/*
	 * The stack pointer at that address, and so the CFA of the frame before. After a callee
	 * with no unwind table it may be only a lower bound. 0 for a frame from the kernel's chain.
	 */
	uint64_t sp;
	bool is_return; /* as in struct runtime_frame */
};

struct runtime_frame {
	uint64_t pc, sp, fp; /* fp is 0 if it is not known; sp is as in struct walk_frame */
	uint64_t lr; /* arm64's link register unless `is_return`; otherwise 0 */
	bool is_return; /* pc is a return address: the frame is not innermost, nor interrupted */
	size_t index; /* of this frame in the output. A walk may start again from 0. */
	const struct registers *registers; /* all that are known */
	const struct stack_view *stack; /* for stack_read() */
};

enum runtime_step {
	RUNTIME_STEP_NOT_MINE, /* the walk goes on as usual */
	RUNTIME_STEP_DONE, /* pc, sp and fp are now the caller's; no other register is known */
	RUNTIME_STEP_FAILED, /* the stack is cut after this frame, with STACK_CUT_NO_RULE */
};

/* A language runtime that can step out of its own code. It is asked first, for every frame. */
struct walk_runtime {
	enum runtime_step (*step)(struct walk_runtime *runtime, struct runtime_frame *frame);
};

struct walk_input {
	const struct unwind_arch *arch;
	struct walk_code *code;
	const struct registers *registers;
	struct bytes stack; /* a copy, from the stack pointer up */
	/* The kernel's walk of the frame pointers, from the ip on, to join where the copy ends. */
	const uint64_t *chain;
	size_t chain_length;
	/*
	 * Optional: serves each load that misses the copy, on this stack or another. A load that
	 * neither can serve ends the walk with STACK_CUT_COPY.
	 */
	struct walk_memory *memory;
	struct walk_runtime *runtime; /* optional */
};
