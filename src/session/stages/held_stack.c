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

/* The stack is one frame in no dso, and then a cut mark unless it is whole. */
static struct error *placeholder_set(struct held_stack *stack, struct session *session,
				     const struct task *task, uint64_t ip, enum stack_end end)
{
	static const struct location nowhere;
	const struct location mark = { .cut = (uint8_t)end };
	const struct frame frames[] = { { &nowhere, ip }, { &mark } };
	const struct sample sample = { .misc = PERF_RECORD_MISC_USER, .ip = ip };

	TRY(held_stack_take(stack, &(struct item){ .task = task,
						   .sample = &sample,
						   .location = &nowhere,
						   .frames = frames,
						   .frame_count = end == STACK_WHOLE ? 1 : 2,
						   .end = end }));
	return frames_carry(stack, session, 0);
}

struct error *held_stack_unknown(struct held_stack *stack, struct session *session,
				 const struct task *task)
{
	return placeholder_set(stack, session, task, 0, STACK_CUT_NOT_SAMPLED);
}

struct error *held_stack_mark(struct held_stack *stack, struct session *session,
			      const struct task *task, uint64_t ip)
{
	return placeholder_set(stack, session, task, ip, STACK_WHOLE);
}

static struct error *frames_append(struct held_stack *stack, const struct frame *frames,
				   size_t count)
{
	TRY(vector_reserve(&stack->frames, stack->frames.count + count));
	for (size_t i = 0; i < count; i++)
		stack->frames.items[stack->frames.count++] = frames[i];
	return NULL;
}

struct error *held_stack_copy(struct held_stack *stack, const struct held_stack *from)
{
	stack->task = from->task;
	stack->leaf = from->leaf;
	stack->end = from->end;
	stack->misc = from->misc;
	stack->frames.count = 0;
	return frames_append(stack, from->frames.items, from->frames.count);
}

size_t held_stack_kernel_frames(const struct held_stack *stack)
{
	size_t count = 0;

	vector_each(frame, &stack->frames) {
		const struct dso *dso = frame->location->dso;

		if (!dso->in_kernel && (dso->object || !(frame->address >> 63)))
			break;
		count++;
	}
	return count;
}

struct error *held_stack_runnable(struct held_stack *stack, struct session *session,
				  const struct held_stack *from)
{
	size_t skipped = held_stack_kernel_frames(from);

	TRY(held_stack_mark(stack, session, from->task, IP_RUNNABLE));
	if (from->end == STACK_CUT_NOT_SAMPLED || from->leaf.address == IP_UNCAUGHT)
		return NULL;
	stack->end = from->end;
	return frames_append(stack, from->frames.items + skipped, from->frames.count - skipped);
}

/* A language's frames count for more than a whole stack, and that for more than a cut one. */
static unsigned stack_rank(const struct frame *frames, size_t count, enum stack_end end)
{
	bool has_language = false;

	for (size_t i = 0; i < count; i++)
		has_language |= frames[i].location->dso->is_language;
	return end == STACK_CUT_NOT_SAMPLED ? 0 : 1 + (end == STACK_WHOLE) + 2 * has_language;
}

struct error *held_stack_improve(struct held_stack *stack, const struct item *look)
{
	size_t kept = held_stack_kernel_frames(stack);

	if (stack_rank(look->frames, look->frame_count, look->end) <=
	    stack_rank(stack->frames.items, stack->frames.count, stack->end))
		return NULL;
	if (!kept)
		return held_stack_take(stack, look);
	stack->frames.count = kept;
	stack->end = look->end;
	return frames_append(stack, look->frames, look->frame_count);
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
