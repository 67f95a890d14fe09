/* The steps that follow an exact rule: offsets, a table's row, or a signal frame. */
#include "unwind/walker.h"

const struct unwind_rule *walker_find_caller(const struct walker *walker, uint64_t *address)
{
	struct bytes widths = walker->arch->address_bits;
	struct walk_code *code = walker->input->code;
	const struct unwind_rule *rule = widths.size ? NULL : code->rule_at(code, *address, true);

	for (size_t i = 0; !rule && i < widths.size; i++) {
		uint64_t stripped = *address & ((UINT64_C(1) << widths.data[i]) - 1);

		rule = code->rule_at(code, stripped, true);
		if (rule || i == 0)
			*address = stripped;
	}
	/* A handler returns to the first instruction of the trampoline, with no call before it. */
	if (rule && UNLIKELY(rule->is_signal_frame))
		return code->rule_at(code, *address, false);
	return rule && UNLIKELY(rule->kind == RULE_NOT_A_RETURN) ? NULL : rule;
}

/* After an epilogue has popped a register, tables still name its slot, now below the stack. */
static bool slot_is_popped(const struct walker *walker, uint64_t cfa, uint64_t slot)
{
	uint64_t sp = walker->registers.values[walker->arch->sp];

	return walker->was_interrupted && slot < sp && cfa >= sp;
}

static bool cfa_by_offsets(const struct walker *walker, const struct unwind_rule *rule,
			   uint64_t *cfa)
{
	const struct registers *registers = &walker->registers;
	unsigned fp = walker->arch->fp, base = rule->kind == RULE_FROM_FP ? fp : walker->arch->sp;

	if (LIKELY(register_known(registers, base))) {
		*cfa = registers->values[base] + (uint64_t)rule->cfa_offset;
		return true;
	}
	*cfa = registers->values[fp] - (uint64_t)rule->fp_offset;
	return rule->has_frame_record && register_known(registers, fp);
}

enum step walker_step_by_offsets(struct walker *walker, const struct unwind_rule *rule)
{
	const struct unwind_arch *arch = walker->arch;
	struct registers *registers = &walker->registers;
	uint64_t cfa, caller, fp = registers->values[arch->fp];
	bool has_fp = register_known(registers, arch->fp);

	if (!cfa_by_offsets(walker, rule, &cfa))
		return STEP_NEEDS_REGISTER;
	if (rule->return_offset == 0) {
		if (!walker->was_interrupted || !register_known(registers, arch->link))
			return STEP_NO_RULE;
		caller = registers->values[arch->link];
	} else if (!stack_read(&walker->stack, cfa + (uint64_t)rule->return_offset, &caller)) {
		return STEP_NEEDS_MEMORY;
	}
	uint64_t slot = cfa + (uint64_t)rule->fp_offset;
	if (rule->fp_offset != 0 && (!slot_is_popped(walker, cfa, slot) || rule->fp_is_under_sp))
		has_fp = stack_read(&walker->stack, slot, &fp);
	walker_move(walker, caller, cfa, fp);
	if (!has_fp)
		register_forget(registers, arch->fp);
	return STEP_TAKEN;
}

static enum step step_of_outcome(enum cfi_outcome outcome)
{
	if (outcome == CFI_NEEDS_MEMORY)
		return STEP_NEEDS_MEMORY;
	return outcome == CFI_NEEDS_REGISTER ? STEP_NEEDS_REGISTER : STEP_NO_RULE;
}

static enum cfi_outcome register_recover(const struct walker *walker, const struct cfi_frame *frame,
					 const struct cfi_place *place, unsigned number,
					 struct registers *caller)
{
	bool popped = place->kind == PLACE_AT_OFFSET &&
		      slot_is_popped(walker, frame->cfa, frame->cfa + (uint64_t)place->offset);
	uint64_t value;

	if (place->kind == PLACE_UNCHANGED || popped)
		return register_known(caller, number) ? CFI_DONE : CFI_NEEDS_REGISTER;
	enum cfi_outcome outcome = place->kind == PLACE_UNDEFINED ?
					   CFI_MALFORMED :
					   cfi_place_value(place, frame, &value);
	if (outcome == CFI_DONE)
		register_set(caller, number, value);
	else
		register_forget(caller, number);
	return outcome;
}

enum step walker_step_by_table(struct walker *walker, const struct unwind_rule *rule)
{
	struct cfi_frame frame = { .registers = &walker->registers, .stack = &walker->stack };
	struct registers caller = walker->registers;
	struct cfi_entry entry;
	struct cfi_row row;

	if (!cfi_table_find(rule->table, rule->address, &entry) ||
	    !cfi_row_at(&entry, rule->address, &row))
		return STEP_NO_RULE;
	enum cfi_outcome outcome = cfi_place_value(&row.cfa, &frame, &frame.cfa);
	if (outcome != CFI_DONE)
		return step_of_outcome(outcome);
	register_set(&caller, walker->arch->sp, frame.cfa);
	for (unsigned number = 0; number < REGISTER_COUNT; number++) {
		outcome = register_recover(walker, &frame, &row.registers[number], number, &caller);
		if (outcome != CFI_DONE && number == entry.return_register)
			return step_of_outcome(outcome);
	}
	register_set(&caller, walker->arch->pc, caller.values[entry.return_register]);
	walker->registers = caller;
	return STEP_TAKEN;
}

enum step walker_step_out_of_signal(struct walker *walker, const struct unwind_rule *rule)
{
	const struct unwind_arch *arch = walker->arch;
	uint64_t slot = walker->registers.values[arch->sp] + (uint64_t)rule->cfa_offset;
	struct registers saved = { 0 };

	if (!register_known(&walker->registers, arch->sp))
		return STEP_NO_RULE;
	for (size_t i = 0; i < arch->signal_registers.size; i++, slot += arch->word_size) {
		uint64_t value;

		if (!stack_read(&walker->stack, slot, &value))
			return STEP_NEEDS_MEMORY;
		if (arch->signal_registers.data[i] != NO_REGISTER)
			register_set(&saved, arch->signal_registers.data[i], value);
	}
	walker->registers = saved;
	walker->sp_is_floor = false;
	return STEP_TAKEN;
}
