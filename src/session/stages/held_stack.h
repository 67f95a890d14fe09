/* A sample's task and stack, kept by a stage for after the next item. The session's owner only. */
#pragma once

#include "session/stage.h"

/* All zeros is empty. */
struct held_stack {
	const struct task *task;
	struct frame leaf; /* the sample's ip */
	VECTOR(struct frame) frames;
	enum stack_end end;
	uint16_t misc;
};

/* Each of these replaces what the stack held. */
MUST_CHECK struct error *held_stack_take(struct held_stack *stack, const struct item *sample);
/* The stack of a thread of which only the task is known. */
MUST_CHECK struct error *held_stack_unknown(struct held_stack *stack, struct session *session,
					    const struct task *task);
/* Only a frame for an ip that has an ip_mark_name(). */
MUST_CHECK struct error *held_stack_mark(struct held_stack *stack, struct session *session,
					 const struct task *task, uint64_t ip);
MUST_CHECK struct error *held_stack_copy(struct held_stack *stack, const struct held_stack *from);
/* IP_RUNNABLE, in place of the kernel's frames of `from`. */
MUST_CHECK struct error *held_stack_runnable(struct held_stack *stack, struct session *session,
					     const struct held_stack *from);

/* Takes the user's frames from a later sample of the same place, if those say more. */
MUST_CHECK struct error *held_stack_improve(struct held_stack *stack, const struct item *look);
/* How many of the innermost frames are the kernel's. */
size_t held_stack_kernel_frames(const struct held_stack *stack);
/* Moves the stack into a new generation. */
MUST_CHECK struct error *held_stack_carry(struct held_stack *stack, struct session *session,
					  uint64_t time);
/* Fills in an item's task and stack, and `sample`'s ip. Both last until the stack changes. */
void held_stack_give(const struct held_stack *stack, struct item *item, struct sample *sample);
/* Equal for equal stacks of one generation. */
uint64_t held_stack_hash(const struct held_stack *stack);
void held_stack_free(struct held_stack *stack);
