/* One look at a thread that has just been sampled: its memory, and the stack that comes of it. */
#pragma once

#include "base/output.h"
#include "symbols/function_registry.h"
#include "unwind/walk.h"

struct look {
	const struct unwind_arch *arch;
	int32_t pid, tid; /* in the profiler's pid namespace */
	const struct registers *registers; /* the user's, at the sample */
	bool keeps_interpreter; /* the user wants the frames of the interpreter's own loop too */
	void *scratch; /* see struct runtime_kind */
	enum stack_end end; /* how the walk ended; describe() may change it */
	struct walk_code *code; /* the process's, for rules and for the bytes of its binaries */

	/* The rest is for look.c. */
	struct bytes stack; /* the kernel's copy, from the stack pointer up */
	struct walk_memory *memory;
	struct function_registry *functions;
	struct output *words;
	size_t frame_count, read_count;
	struct runtime *runtime; /* or NULL */
	struct walk_runtime stepper;
};

/* The bounds of nested loops multiply, and the program waits, so a look has a bound of its own. */
enum { LOOK_MAX_READS = 1 << 22 };

/*
 * The process's memory as it was at the sample. It is cached for the look, so small reads are
 * cheap. After LOOK_MAX_READS every read fails, and the look gives native frames.
 */
bool look_read(struct look *look, uint64_t address, void *into, size_t size);

/* 0 if it cannot be read. */
static inline uint64_t look_u64(struct look *look, uint64_t address)
{
	uint64_t value;

	return look_read(look, address, &value, sizeof(value)) ? value : 0;
}

static inline uint32_t look_u32(struct look *look, uint64_t address)
{
	uint32_t value;

	return look_read(look, address, &value, sizeof(value)) ? value : 0;
}

/*
 * As function_registry_add(). The result holds for as long as look_registry_epoch() stays the same,
 * in every process, so a runtime may cache it.
 */
uint64_t look_function(struct look *look, const struct language_function *function);
uint32_t look_registry_epoch(const struct look *look);

/* Each adds the next frame towards the root. Frames past the limit of a chain are dropped. */
void look_add_native(struct look *look, const struct walk_frame *frame);
/* `function` is from look_function(); `line` is 0 if it is not known. */
void look_add_frame(struct look *look, uint64_t function, uint32_t line);
/* Whether frames have been dropped. */
bool look_is_full(const struct look *look);
