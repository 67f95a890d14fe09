#include "session/stages/held_stack.h"

#include "base/hash.h"

struct error *held_stack_take(struct held_stack *stack, const struct item *sample)
{
	TRY(vector_reserve(&stack->frames, sample->frame_count));
	memcpy(stack->frames.items, sample->frames, sample->frame_count * sizeof(struct frame));
	stack->frames.count = sample->frame_count;
	stack->task = sample->task;
	stack->leaf = (struct frame){ sample->location, sample->sample->ip };
	stack->end = sample->end;
	stack->misc = sample->sample->misc;
	return NULL;
}

static struct error *frames_carry(struct held_stack *stack, struct session *session, uint64_t time)
{
	vector_each(frame, &stack->frames)
		TRY(session_carry_frame(session, stack->task, time, frame));
	return session_carry_frame(session, stack->task, time, &stack->leaf);
}

struct error *held_stack_unknown(struct held_stack *stack, struct session *session,
				 const struct task *task)
{
	static const struct location nowhere, mark = { .cut = STACK_CUT_NOT_SAMPLED };
	static const struct frame frames[] = { { &nowhere }, { &mark } };
	static const struct sample sample = { .misc = PERF_RECORD_MISC_USER };

	TRY(held_stack_take(stack, &(struct item){ .task = task,
						   .sample = &sample,
						   .location = &nowhere,
						   .frames = frames,
						   .frame_count = COUNT_OF(frames),
						   .end = STACK_CUT_NOT_SAMPLED }));
	return frames_carry(stack, session, 0);
}

struct error *held_stack_carry(struct held_stack *stack, struct session *session, uint64_t time)
{
	TRY(session_find_task(session, stack->task->pid, stack->task->tid, &stack->task));
	return frames_carry(stack, session, time);
}

void held_stack_give(const struct held_stack *stack, struct item *item, struct sample *sample)
{
	sample->misc = stack->misc;
	sample->ip = stack->leaf.address;
	item->kind = ITEM_SAMPLE;
	item->sample = sample;
	item->task = stack->task;
	item->location = stack->leaf.location;
	item->frames = stack->frames.items;
	item->frame_count = (uint32_t)stack->frames.count;
	item->end = stack->end;
	item->unwound = true;
}

uint64_t held_stack_hash(const struct held_stack *stack)
{
	return hash_bytes(hash_seed(), stack->frames.items,
			  stack->frames.count * sizeof(struct frame));
}

void held_stack_free(struct held_stack *stack)
{
	vector_free(&stack->frames);
}
