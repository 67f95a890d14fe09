#include "runtime/v8/steps.h"

#include "runtime/v8/leaf.h"

enum { MAX_MARKER = 64, RECORD_SIZE = 2 * V8_WORD, MAX_FRAME_SIZE = 64 << 20 };

/* A marker is stored doubled, which no pointer to an object is. */
static int32_t marker_of(uint64_t context)
{
	return context % 2 == 0 && context / 2 < MAX_MARKER ? (int32_t)(context / 2) : 0;
}

static bool is_v8_frame(const struct v8_heap *heap, uint64_t fp)
{
	struct v8_step step = { .fp = fp };
	uint64_t context = v8_slot(heap, &step, heap->layout->slot.context);

	return marker_of(context) ||
	       ((!context || v8_is_object(context)) &&
		v8_is_object(v8_slot(heap, &step, heap->layout->slot.function)));
}

/* Native code that has no unwind table is told apart by its frame. */
static bool may_be_generated(struct look *look, const struct runtime_frame *frame)
{
	const struct unwind_rule *rule =
		look->code->rule_at(look->code, frame->pc, frame->is_return);

	return (!rule || (!rule->table && rule->kind != RULE_SIGNAL_RETURN)) &&
	       frame->fp % V8_WORD == 0 && frame->fp - frame->sp < MAX_FRAME_SIZE;
}

static struct v8_leaf leaf_of(const struct v8_heap *heap, struct v8_steps *steps,
			      const struct runtime_frame *frame, const struct v8_step *step)
{
	struct v8_code code;

	if (frame->is_return)
		return (struct v8_leaf){ .has_frame = true };
	if (step->is_in_binary || v8_is_wasm(heap->layout, step->marker) ||
	    !v8_code_find(heap, &steps->hints, frame->pc, &code))
		code.tier = V8_TIER_NONE;
	if (code.tier == V8_TIER_BASELINE)
		return v8_leaf_in_baseline(heap->look, code.start, frame->pc);
	return v8_leaf_at(heap->look, frame->pc, code.tier != V8_TIER_NONE);
}

/* The frame pointer is already the caller's, so only the caller's line depends on this. */
static void step_without_frame(struct look *look, struct v8_steps *steps,
			       struct runtime_frame *frame, int32_t return_offset)
{
	const int32_t offsets[] = { return_offset, 0 };

	for (size_t i = 0; i < COUNT_OF(offsets); i++) {
		uint64_t slot = frame->sp + (uint64_t)(int64_t)offsets[i];
		uint64_t caller = offsets[i] >= 0 && slot < frame->fp ? look_u64(look, slot) : 0;

		if (caller && v8_follows_call(look, caller)) {
			frame->pc = caller;
			frame->sp = slot + V8_WORD;
			return;
		}
	}
	steps->has_lost_pc = true;
}

enum runtime_step v8_step(const struct v8_heap *heap, struct v8_steps *steps,
			  struct runtime_frame *frame)
{
	struct look *look = heap->look;
	uint64_t record[2];

	if (frame->index == 0)
		steps->count = steps->has_generated = steps->has_lost_pc = false;
	if (frame->index != steps->count || steps->count == COUNT_OF(steps->items))
		return RUNTIME_STEP_NOT_MINE;

	struct v8_step step = { true, .is_pc_lost = steps->has_lost_pc, .fp = frame->fp,
				.sp = frame->sp };
	steps->has_lost_pc = false;
	steps->items[steps->count++] = (struct v8_step){ 0 };
	if ((!step.is_pc_lost && !may_be_generated(look, frame)) ||
	    !look_read(look, frame->fp, record, sizeof(record)))
		return RUNTIME_STEP_NOT_MINE;

	bool is_unfilled = frame->fp - frame->sp < RECORD_SIZE;
	if (!step.is_pc_lost && !is_v8_frame(heap, frame->fp) &&
	    !(is_unfilled && is_v8_frame(heap, record[0])))
		return RUNTIME_STEP_NOT_MINE;
	step.is_in_binary = look->code->bytes_at(look->code, frame->pc, 1).size != 0;
	step.marker = marker_of(v8_slot(heap, &step, heap->layout->slot.context));

	struct v8_leaf leaf = leaf_of(heap, steps, frame, &step);
	if (leaf.has_frame) {
		frame->sp = frame->fp + RECORD_SIZE;
		frame->fp = record[0];
		frame->pc = record[1];
	} else {
		step.fp = step.marker = 0;
		step_without_frame(look, steps, frame, leaf.return_offset);
	}
	steps->items[steps->count - 1] = step;
	steps->has_generated = true;
	return RUNTIME_STEP_DONE;
}
