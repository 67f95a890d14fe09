/* Steps through the frames of V8's generated code, and keeps what naming them will need. */
#pragma once

#include "runtime/v8/code.h"

struct v8_step {
	bool is_generated; /* by V8. If not, the rest is zeros. */
	bool is_in_binary; /* a builtin, or the interpreter */
	/* Its callee had the return address in a register, so the frame's address is a stand-in. */
	bool is_pc_lost;
	int32_t marker; /* the type of a frame that is no function's, or 0 */
	uint64_t fp; /* 0 if it has no frame of its own */
	uint64_t sp; /* slots below it are not filled yet */
};

/* One reader's. */
struct v8_steps {
	struct v8_code_hints hints;
	bool has_generated, has_lost_pc;
	size_t count;
	struct v8_step items[CHAIN_MAX_FRAMES];
};

enum runtime_step v8_step(const struct v8_heap *heap, struct v8_steps *steps,
			  struct runtime_frame *frame);

/* A word of the step's frame, or 0. */
static inline uint64_t v8_slot(const struct v8_heap *heap, const struct v8_step *step, int32_t slot)
{
	uint64_t address = step->fp + (uint64_t)(int64_t)slot;

	return step->fp && address >= step->sp ? look_u64(heap->look, address) : 0;
}

/* WebAssembly's code has no Code objects, so a search for one would be slow and in vain. */
static inline bool v8_is_wasm(const struct v8_layout *layout, int32_t marker)
{
	return marker == layout->marker.wasm;
}
