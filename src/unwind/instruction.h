/* What one instruction does to the stack and to the flow of control, and no more. */
#pragma once

#include "base/cursor.h"

enum effect {
	EFFECT_NONE,
	EFFECT_STOP, /* a trap, or bytes that are no instruction */
	EFFECT_MOVE_SP, /* by `amount`, which may be 0 */
	EFFECT_SET_SP, /* to something that the code alone does not tell */
	/* A frame is still being made, and the CFA is `amount` above the stack pointer. */
	EFFECT_MAKE_RECORD,
	EFFECT_RETURN, /* this and all that follow transfer control */
	/* These three go to `amount` bytes past the instruction's end. */
	EFFECT_CALL,
	EFFECT_BRANCH, /* conditional */
	EFFECT_JUMP,
	EFFECT_CALL_INDIRECT,
	EFFECT_JUMP_INDIRECT,
};

struct instruction {
	enum effect effect;
	int64_t amount;
	/* With EFFECT_MOVE_SP: what it loads, in this order, from the stack pointer plus `slot`. */
	bool loads_fp, loads_link;
	int64_t slot;
	bool pushes_fp; /* with EFFECT_MOVE_SP, on x86 */
};

/* Each takes one instruction from the cursor, which fails if that is cut short. */
struct instruction x86_64_decode(struct cursor *code);
struct instruction i386_decode(struct cursor *code);
struct instruction arm64_decode(struct cursor *code);
