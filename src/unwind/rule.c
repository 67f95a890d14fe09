#include "unwind/rule.h"

/* Whether the place is the register itself, or a slot that a rule can hold. */
static bool offset_from_place(const struct cfi_place *place, int32_t *offset)
{
	bool in_slot = place->kind == PLACE_AT_OFFSET && place->offset != 0 &&
		       place->offset == (int32_t)place->offset;

	*offset = in_slot ? (int32_t)place->offset : 0;
	return in_slot || place->kind == PLACE_UNCHANGED;
}

static bool rule_from_row(const struct machine *machine, const struct cfi_entry *entry,
			  const struct cfi_row *row, struct unwind_rule *rule)
{
	const struct cfi_place *cfa = &row->cfa;

	if (cfa->kind != PLACE_REGISTER ||
	    (cfa->number != machine->sp && cfa->number != machine->fp) ||
	    cfa->offset != (int32_t)cfa->offset ||
	    row->registers[machine->sp].kind != PLACE_UNCHANGED ||
	    !offset_from_place(&row->registers[entry->return_register], &rule->return_offset) ||
	    !offset_from_place(&row->registers[machine->fp], &rule->fp_offset) ||
	    (rule->return_offset == 0 && entry->return_register != machine->link))
		return false;
	rule->kind = cfa->number == machine->sp ? RULE_FROM_SP : RULE_FROM_FP;
	rule->cfa_offset = (int32_t)cfa->offset;

	/* On arm64, gcc describes the frame by the stack pointer even though it sets x29. */
	bool saves_pair =
		rule->fp_offset != 0 && rule->return_offset == (int64_t)rule->fp_offset + WORD_SIZE;
	bool points_at_pair = rule->kind == RULE_FROM_FP && cfa->offset + rule->fp_offset == 0;
	rule->has_frame_record = saves_pair && (points_at_pair || machine->link != NO_REGISTER);
	return true;
}

bool rule_from_table(const struct machine *machine, const struct cfi_table *table, uint64_t address,
		     struct unwind_rule *rule)
{
	struct cfi_entry entry;
	struct cfi_row row;

	if (!cfi_table_find(table, address, &entry) || !cfi_row_at(&entry, address, &row))
		return false;
	*rule = (struct unwind_rule){ .is_signal_frame = entry.is_signal_frame,
				      .table = table,
				      .address = address };
	if (row.registers[entry.return_register].kind == PLACE_UNDEFINED)
		rule->kind = RULE_OUTERMOST;
	else if (!rule_from_row(machine, &entry, &row, rule))
		rule->kind = RULE_IN_TABLE;
	return true;
}

bool rule_from_signal_code(const struct machine *machine, struct bytes code,
			   struct unwind_rule *rule)
{
	if (code.size < machine->signal_return.size ||
	    memcmp(code.data, machine->signal_return.data, machine->signal_return.size) != 0)
		return false;
	*rule = (struct unwind_rule){ .kind = RULE_SIGNAL_RETURN, .is_signal_frame = true };
	return true;
}

/* The frame as a call leaves it, after `size` more bytes have been taken from the stack. */
static struct unwind_rule rule_after_call(const struct machine *machine, int32_t size)
{
	int32_t pushed = machine->link == NO_REGISTER ? WORD_SIZE : 0;

	return (struct unwind_rule){ .kind = RULE_FROM_SP,
				     .cfa_offset = size + pushed,
				     .return_offset = -pushed };
}

struct unwind_rule rule_from_frame_size(const struct machine *machine, uint32_t size)
{
	struct unwind_rule rule = rule_after_call(machine, (int32_t)MINIMUM(size, INT32_MAX / 2));

	if (size == 0)
		return rule;
	rule.has_frame_record = true;
	if (machine->link == NO_REGISTER) {
		rule.fp_offset = -2 * WORD_SIZE;
	} else {
		/* The link register is saved at the stack pointer, and the frame pointer below it.
		 */
		rule.return_offset = -rule.cfa_offset;
		rule.fp_offset = rule.return_offset - WORD_SIZE;
		rule.fp_is_under_sp = true;
	}
	return rule;
}

struct unwind_rule rule_from_code(const struct machine *machine, struct bytes code, uint64_t depth,
				  bool is_return)
{
	/* Whatever follows a call, the frame was as it is before it. */
	struct bytes so_far = { code.data, is_return ? MINIMUM(code.size, depth) : code.size };
	enum frame_state state = machine->frame_state(so_far, depth);

	if (state == FRAME_NOT_BEGUN || state == FRAME_HALF_MADE)
		return rule_after_call(machine, state == FRAME_HALF_MADE ? WORD_SIZE : 0);
	struct unwind_rule rule = {
		.kind = state == FRAME_MADE ? RULE_FRAME_RECORD : RULE_NO_FRAME_RECORD,
		.has_frame_record = state == FRAME_MADE,
		.depth = depth,
	};
	rule_foresee(&rule, machine, code, depth, is_return);
	return rule;
}
