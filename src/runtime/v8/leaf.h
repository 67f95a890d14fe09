/*
 * Whether interrupted x86-64 code has a frame of its own. Generated code keeps frame pointers, but
 * not in prologues and epilogues, nor in the many builtins that call nothing. What it will do next
 * tells which.
 */
#pragma once

#include "runtime/look.h"

struct v8_leaf {
	bool has_frame;
	/* If not: where the return address is above the stack pointer, unless it is in a register.
	 */
	int32_t return_offset;
};

struct v8_leaf v8_leaf_at(struct look *look, uint64_t pc, bool is_optimized);
/* The same in baseline code, which has a builtin make its frame and another take it down. */
struct v8_leaf v8_leaf_in_baseline(struct look *look, uint64_t start, uint64_t pc);
bool v8_follows_call(struct look *look, uint64_t address);
