/* A tally's stacks as names, with inlined functions as frames of their own. */
#pragma once

#include "analysis/code_origin.h"
#include "analysis/why/tally.h"

struct named_frame {
	uint32_t name; /* in `names` */
	enum code_origin origin;
	bool is_unnamed;
	bool may_use_gil; /* it is one of CPython's, and no name says that it has another job */
};

struct frame_run {
	uint32_t first, count; /* in `known`; the count is 0 until the location is needed */
};

/* Start as { tally }. */
struct named_stacks {
	const struct tally *tally;
	struct interner names;
	/* The stack that was read last, innermost first. Never empty. */
	VECTOR(struct named_frame) frames;
	size_t site; /* the frame that code_origin_choose() gives */

	VECTOR(enum code_origin) origins;
	VECTOR(struct named_frame) known;
	VECTOR(struct frame_run) by_location;
	struct output scratch;
};

MUST_CHECK struct error *named_stacks_read(struct named_stacks *stacks, uint32_t stack);
/* Of the stack that was read last: the frame that called libc, or 0 if it does not end there. */
size_t named_stacks_libc_caller(const struct named_stacks *stacks);
/* Whether that stack is in a call to take or to hand over CPython's GIL. */
bool named_stacks_at_gil(const struct named_stacks *stacks);
void named_stacks_free(struct named_stacks *stacks);

static inline const char *named_stacks_name(const struct named_stacks *stacks, size_t frame)
{
	return interner_get(&stacks->names, stacks->frames.items[frame].name);
}
