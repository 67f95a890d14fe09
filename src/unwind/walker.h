/* The state of one walk, shared by the files that take its steps. */
#pragma once

#include "unwind/walk_input.h"

struct walker {
	const struct walk_input *input;
	const struct unwind_arch *arch;
	struct stack_view stack;
	struct registers registers; /* of the current frame */
	bool was_interrupted; /* the current frame is at any instruction, and not at a call */
	/* sp is only a lower bound: an interpreter may keep locals above a callee's frame record.
	 */
	bool sp_is_floor;
	/*
	 * A quick walk follows only the stack and frame pointers. If a rule then wants another
	 * register, the walk starts again and follows them all.
	 */
	bool thorough;
	bool doubts_table; /* of the innermost frame, whose code is read instead */
	unsigned descents; /* steps to a stack at a lower address */
};

enum step {
	STEP_TAKEN, /* the registers are the caller's */
	STEP_NEEDS_MEMORY,
	STEP_NEEDS_REGISTER,
	STEP_NO_RULE,
	STEP_NO_CALLER,
};

/* Moves to the caller, of which only these three registers will be known. */
static inline void walker_move(struct walker *walker, uint64_t pc, uint64_t sp, uint64_t fp)
{
	walker->registers.known = 0;
	walker->sp_is_floor = false;
	register_set(&walker->registers, walker->arch->pc, pc);
	register_set(&walker->registers, walker->arch->sp, sp);
	register_set(&walker->registers, walker->arch->fp, fp);
}

/* The rule for a return address, from which it strips any signature; NULL if it is in no code. */
const struct unwind_rule *walker_find_caller(const struct walker *walker, uint64_t *address);

enum step walker_step_by_offsets(struct walker *walker, const struct unwind_rule *rule);
enum step walker_step_by_table(struct walker *walker, const struct unwind_rule *rule);
enum step walker_step_out_of_signal(struct walker *walker, const struct unwind_rule *rule);
