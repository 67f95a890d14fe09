/*
 * Optimized code ends in a row of exits, by which it is left when an assumption fails. Each has a
 * source position. That is all that Maglev's code has, and all that is left of a call whose code V8
 * has discarded meanwhile: its return address then points to an exit.
 */
#pragma once

#include "runtime/v8/code.h"

/* A SourcePosition: a flag, then a position and an inlining's index, each plus 1. 0 is none. */
static inline int64_t v8_position_in_script(uint64_t position)
{
	return position & 1 ? -1 : (int64_t)(position >> 1 & 0x3fffffff) - 1;
}

static inline int64_t v8_position_inlining(uint64_t position)
{
	return (int64_t)(position >> 31 & 0xffff) - 1;
}

struct v8_exits {
	const struct v8_heap *heap;
	const struct v8_code *code;
	uint64_t start; /* the address of the first; UINT64_MAX if there is none */
};

struct v8_exits v8_exits_of(const struct v8_heap *heap, const struct v8_code *code,
			    uint64_t deopt_data);
/* In Maglev's code: the exit of the call that returns to `pc`, or else of the next check or call;
 * 0 if there is none. */
uint64_t v8_exit_near(const struct v8_exits *exits, uint64_t pc, bool is_return);
/* These take the address of an exit. */
uint64_t v8_exit_index(const struct v8_exits *exits, uint64_t address);
uint64_t v8_exit_position(const struct v8_exits *exits, uint64_t address);
