#include "unwind/walk.h"

#include "unwind/heuristic.h"

/* Code that switches stacks may step to a lower address, but a loop must not do so for ever. */
enum { MAX_DESCENTS = 256 };

struct frame_list {
	struct walk_frame *frames;
	size_t count, capacity;
};

static enum step step_take(struct walker *walker, const struct unwind_rule *rule)
{
	/* JIT code has no header to tell its word size, so its rules are made for 64 bits. */
	if (UNLIKELY(walker->stack.is_32_bit != rule->is_32_bit))
		return heuristic_step(walker, &rule_frame_pointer);
	if (UNLIKELY(walker->doubts_table) && rule->table) {
		walker->doubts_table = false;
		return heuristic_step_by_code(walker, rule);
	}
	if (rule->kind == RULE_FROM_FP &&
	    UNLIKELY(!register_known(&walker->registers, walker->arch->fp)) &&
	    !register_known(walker->input->registers, walker->arch->fp))
		heuristic_find_fp(walker, rule);
	switch (rule->kind) {
	case RULE_FROM_SP:
	case RULE_FROM_FP:
		if (UNLIKELY(walker->thorough) && rule->table &&
		    register_known(&walker->registers, walker->arch->sp))
			return walker_step_by_table(walker, rule);
		return walker_step_by_offsets(walker, rule);
	case RULE_IN_TABLE:
		return walker_step_by_table(walker, rule);
	case RULE_SIGNAL_RETURN:
		return walker_step_out_of_signal(walker, rule);
	default:
		return heuristic_step(walker, rule);
	}
}

/* Where the kernel's chain has the current frame's caller, found by retracing its walk; or 0. */
static size_t chain_position_by_records(const struct walker *walker)
{
	unsigned number = walker->arch->fp;
	uint64_t fp = walker->input->registers->values[number];

	if (!register_known(&walker->registers, number) ||
	    !register_known(walker->input->registers, number))
		return 0;
	for (size_t position = 1; position < walker->input->chain_length; position++) {
		if (fp == walker->registers.values[number])
			return position;
		if (!stack_read(&walker->stack, fp, &fp))
			break;
	}
	return 0;
}

/* The same by matching the walked frames, for Go, whose records can lie below the copy. */
static size_t chain_position_by_frames(const struct walker *walker, const struct frame_list *list)
{
	const struct walk_input *input = walker->input;
	const struct unwind_rule *leaf = list->frames[0].rule;
	size_t skipped = !leaf || !leaf->has_frame_record, position = list->count - skipped;

	if (position > input->chain_length)
		return 0;
	for (size_t at = 1; at < position; at++) {
		if (input->chain[at] != list->frames[at + skipped].address)
			return 0;
	}
	return position > 1 ? position : 0;
}

/* Goes on past the copy with the kernel's chain, for as long as each frame is known to be in it. */
static enum stack_end chain_join(const struct walker *walker, struct frame_list *list)
{
	const struct unwind_rule *rule = list->frames[list->count - 1].rule;
	size_t position =
		chain_position_by_records(walker) ?: chain_position_by_frames(walker, list);

	for (size_t at = position; at && at < walker->input->chain_length; at++) {
		uint64_t address = walker->input->chain[at];

		if (!rule->has_frame_record || list->count == list->capacity)
			break;
		rule = walker_find_caller(walker, &address);
		if (!rule || rule->kind == RULE_FAKE_RETURN)
			break;
		list->frames[list->count++] =
			(struct walk_frame){ rule, address, .is_return = true };
		if (rule->kind == RULE_OUTERMOST)
			return STACK_WHOLE;
	}
	return STACK_CUT_COPY;
}

/* As makecontext() does, to catch the return of a coroutine. The frame is named by its entry. */
static enum stack_end planted_add(const struct walker *walker, struct frame_list *list, uint64_t pc)
{
	const struct unwind_rule *rule =
		walker->input->code->rule_at(walker->input->code, pc, false);

	if (!rule)
		return STACK_CUT_BAD_FRAME;
	list->frames[list->count++] =
		(struct walk_frame){ rule, pc, walker->registers.values[walker->arch->sp] };
	return STACK_WHOLE;
}

static enum runtime_step step_by_runtime(struct walker *walker, struct frame_list *list,
					 const struct unwind_rule *rule)
{
	const struct unwind_arch *arch = walker->arch;
	const struct registers *registers = &walker->registers;
	bool has_link = walker->was_interrupted && register_known(registers, arch->link);
	struct runtime_frame frame = {
		.pc = registers->values[arch->pc],
		.sp = registers->values[arch->sp],
		.fp = register_known(registers, arch->fp) ? registers->values[arch->fp] : 0,
		.lr = has_link ? registers->values[arch->link] : 0,
		.is_return = !walker->was_interrupted,
		.index = list->count,
		.registers = registers,
		.stack = &walker->stack,
	};
	struct walk_frame walked = { rule, frame.pc, frame.sp, frame.is_return };
	enum runtime_step step = walker->input->runtime->step(walker->input->runtime, &frame);

	if (step != RUNTIME_STEP_NOT_MINE)
		list->frames[list->count++] = walked;
	if (step == RUNTIME_STEP_DONE) {
		walker_move(walker, frame.pc, frame.sp, frame.fp);
		walker->was_interrupted = false;
	}
	return step;
}

/* A caller's frame is above its callee's, unless the callee has none or is on another stack. */
static bool step_is_plausible(struct walker *walker, const struct unwind_rule *rule,
			      uint64_t sp_before)
{
	uint64_t sp = walker->registers.values[walker->arch->sp];

	if (LIKELY(sp > sp_before) || (sp == sp_before && walker->was_interrupted))
		return true;
	bool may_switch = rule->is_signal_frame || rule->kind == RULE_FROM_FP ||
			  rule->kind == RULE_IN_TABLE || rule->kind == RULE_STACK_SWITCH;
	return may_switch && sp != sp_before && walker->descents++ < MAX_DESCENTS;
}

static enum stack_end end_at(const struct unwind_rule *rule)
{
	if (rule->kind == RULE_OUTERMOST)
		return STACK_WHOLE;
	if (rule->kind == RULE_LANDING)
		return STACK_CUT_LANDING;
	return rule->kind == RULE_NO_BINARY ? STACK_CUT_NO_BINARY : STACK_CUT_BAD_FRAME;
}

/* Gives STACK_CUT_NO_REGISTERS if a rule wants a register that was not followed. */
static enum stack_end walk_frames(struct walker *walker, struct frame_list *list)
{
	struct walk_code *code = walker->input->code;
	uint64_t *pc = &walker->registers.values[walker->arch->pc];
	const uint64_t *sp = &walker->registers.values[walker->arch->sp];
	const struct unwind_rule *rule = code->rule_at(code, *pc, false);

	while (list->count < list->capacity) {
		enum runtime_step by_runtime = UNLIKELY(walker->input->runtime) ?
						       step_by_runtime(walker, list, rule) :
						       RUNTIME_STEP_NOT_MINE;
		if (by_runtime == RUNTIME_STEP_FAILED)
			return STACK_CUT_NO_RULE;
		if (by_runtime == RUNTIME_STEP_DONE) {
			rule = walker_find_caller(walker, pc);
			continue;
		}
		if (!rule)
			return STACK_CUT_BAD_FRAME;
		if (UNLIKELY(rule->kind == RULE_FAKE_RETURN))
			return planted_add(walker, list, *pc);
		list->frames[list->count++] =
			(struct walk_frame){ rule, *pc, *sp,
					     !walker->was_interrupted && !rule->is_signal_frame };
		if (rule->kind < RULE_FROM_SP)
			return end_at(rule);
		uint64_t pc_before = *pc, sp_before = *sp;
		enum step step = step_take(walker, rule);
		if (step == STEP_NEEDS_MEMORY)
			return chain_join(walker, list);
		if (step == STEP_NO_CALLER || (step == STEP_TAKEN && *pc == 0 &&
					       heuristic_is_null_root(walker, rule, pc_before)))
			return STACK_WHOLE;
		if (step != STEP_TAKEN)
			return step == STEP_NO_RULE ? STACK_CUT_NO_RULE : STACK_CUT_NO_REGISTERS;
		if (!step_is_plausible(walker, rule, sp_before))
			return STACK_CUT_BAD_FRAME;
		walker->was_interrupted = rule->is_signal_frame;
		rule = rule->is_signal_frame ? code->rule_at(code, *pc, false) :
					       walker_find_caller(walker, pc);
	}
	return STACK_CUT_DEPTH;
}

static size_t walk_try(const struct walk_input *input, bool doubts_table, struct walk_frame *frames,
		       size_t capacity, enum stack_end *end)
{
	for (bool thorough = false;; thorough = true) {
		struct frame_list list = { .frames = frames, .capacity = capacity };
		struct walker walker = {
			.input = input,
			.arch = input->arch,
			.stack = { input->registers->values[input->arch->sp], input->stack,
				   input->memory, input->arch->word_size == 4 },
			.registers = *input->registers,
			.was_interrupted = true,
			.thorough = thorough,
			.doubts_table = doubts_table,
		};

		*end = walk_frames(&walker, &list);
		if (*end != STACK_CUT_NO_REGISTERS)
			return list.count;
		if (thorough) {
			*end = STACK_CUT_NO_RULE;
			return list.count;
		}
	}
}

size_t walk_stack(const struct walk_input *input, struct walk_frame *frames, size_t capacity,
		  enum stack_end *end)
{
	size_t count = walk_try(input, false, frames, capacity, end);

	if (LIKELY(*end != STACK_CUT_BAD_FRAME) || count != 1 || !frames[0].rule ||
	    !frames[0].rule->table)
		return count;
	count = walk_try(input, true, frames, capacity, end);
	if (count == 1)
		*end = STACK_CUT_BAD_FRAME;
	return count;
}
