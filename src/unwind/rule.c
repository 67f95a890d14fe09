#include "unwind/rule.h"

const struct unwind_rule rule_frame_pointer = { .kind = RULE_FRAME_RECORD,
						.has_frame_record = true,
						.depth = RULE_NO_DEPTH };

/* Whether the place is the register itself, or a slot that a rule can hold. */
static bool offset_from_place(const struct cfi_place *place, int32_t *offset)
{
	bool in_slot = place->kind == PLACE_AT_OFFSET && place->offset != 0 &&
		       place->offset == (int32_t)place->offset;

	*offset = in_slot ? (int32_t)place->offset : 0;
	return in_slot || place->kind == PLACE_UNCHANGED;
}

static bool rule_from_row(const struct unwind_arch *arch, const struct cfi_entry *entry,
			  const struct cfi_row *row, struct unwind_rule *rule)
{
	const struct cfi_place *cfa = &row->cfa;

	if (cfa->kind != PLACE_REGISTER || (cfa->number != arch->sp && cfa->number != arch->fp) ||
	    cfa->offset != (int32_t)cfa->offset ||
	    row->registers[arch->sp].kind != PLACE_UNCHANGED ||
	    !offset_from_place(&row->registers[entry->return_register], &rule->return_offset) ||
	    !offset_from_place(&row->registers[arch->fp], &rule->fp_offset) ||
	    (rule->return_offset == 0 && entry->return_register != arch->link))
		return false;
	rule->kind = cfa->number == arch->sp ? RULE_FROM_SP : RULE_FROM_FP;
	rule->cfa_offset = (int32_t)cfa->offset;

	/* On arm64, gcc describes the frame by the stack pointer even though it sets x29. */
	bool saves_pair = rule->fp_offset != 0 &&
			  rule->return_offset == (int64_t)rule->fp_offset + arch->word_size;
	bool points_at_pair = rule->kind == RULE_FROM_FP && cfa->offset + rule->fp_offset == 0;
	rule->has_frame_record = saves_pair && (points_at_pair || arch->link != NO_REGISTER);
	return true;
}

bool rule_from_table(const struct unwind_arch *arch, const struct cfi_table *table,
		     uint64_t address, struct unwind_rule *rule)
{
	struct cfi_entry entry;
	struct cfi_row row;

	if (!cfi_table_find(table, address, &entry) || !cfi_row_at(&entry, address, &row))
		return false;
	*rule = (struct unwind_rule){ .is_signal_frame = entry.is_signal_frame,
				      .may_land = row.registers[0].kind == PLACE_AT_OFFSET,
				      .table = table,
				      .address = address };
	if (row.registers[entry.return_register].kind == PLACE_UNDEFINED)
		rule->kind = RULE_OUTERMOST;
	else if (!rule_from_row(arch, &entry, &row, rule))
		rule->kind = RULE_IN_TABLE;
	return true;
}

bool rule_from_signal_code(const struct unwind_arch *arch, struct bytes code,
			   struct unwind_rule *rule)
{
	for (size_t i = 0; i < COUNT_OF(arch->signal_returns); i++) {
		const struct signal_return *known = &arch->signal_returns[i];

		if (known->code.size == 0 || code.size < known->code.size ||
		    memcmp(code.data, known->code.data, known->code.size) != 0)
			continue;
		*rule = (struct unwind_rule){ .kind = RULE_SIGNAL_RETURN,
					      .is_signal_frame = true,
					      .cfa_offset = known->context_offset };
		return true;
	}
	return false;
}

struct unwind_rule rule_after_call(const struct unwind_arch *arch, int32_t size)
{
	int32_t pushed = pushed_by_call(arch);

	return (struct unwind_rule){ .kind = RULE_FROM_SP,
				     .cfa_offset = size + pushed,
				     .return_offset = -pushed };
}

struct unwind_rule rule_from_frame_size(const struct unwind_arch *arch, uint32_t size)
{
	struct unwind_rule rule = rule_after_call(arch, (int32_t)MIN(size, INT32_MAX / 2));

	if (size == 0)
		return rule;
	rule.has_frame_record = true;
	if (arch->link == NO_REGISTER) {
		rule.fp_offset = -2 * arch->word_size;
	} else {
		/* Go saves the link register at sp, and the frame pointer below that. */
		rule.return_offset = -rule.cfa_offset;
		rule.fp_offset = rule.return_offset - arch->word_size;
		rule.fp_is_under_sp = true;
	}
	return rule;
}
