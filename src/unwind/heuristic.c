/* Steps from frames that no table describes: JIT code, assembly, code built with no tables. */
#include "unwind/heuristic.h"
#include "unwind/code_rule.h"

/* Further than this above the stack pointer, a frame pointer is more likely any other number. */
#define LARGEST_FRAME (UINT64_C(8) << 20)

/* The most code that is read for each sample whose table is in doubt. */
#define LARGEST_DOUBTED 16384

enum evidence {
	NOT_A_CALLER,
	CALLS_ANOTHER, /* a function that may have made a tail call to this one */
	MAY_CALL_THIS,
	CALLS_THIS,
};

static enum evidence caller_check(const struct walker *walker, const struct unwind_rule *rule,
				  uint64_t address)
{
	const struct unwind_rule *caller = walker_find_caller(walker, &address);
	struct walk_code *code = walker->input->code;

	if (!caller || caller->kind == RULE_FAKE_RETURN)
		return NOT_A_CALLER;
	/* The kernel, and Go at the top of a stack, make return addresses that follow no call. */
	if (caller->is_signal_frame || caller->kind == RULE_OUTERMOST)
		return MAY_CALL_THIS;
	struct bytes before = code->bytes_at(code, address - CALL_SITE_SIZE, CALL_SITE_SIZE);
	if (before.size < CALL_SITE_SIZE)
		return MAY_CALL_THIS;
	struct instruction call = call_before(walker->arch, before.data);
	if (call.effect == EFFECT_NONE)
		return NOT_A_CALLER;
	if (call.effect == EFFECT_CALL_INDIRECT || rule->depth == RULE_NO_DEPTH)
		return MAY_CALL_THIS;
	uint64_t entry = walker->registers.values[walker->arch->pc] - rule->depth;
	return address + (uint64_t)call.amount == entry ? CALLS_THIS : CALLS_ANOTHER;
}

/* For a function that has not touched the frame pointer, and has taken `used` bytes of stack. */
static bool step_without_record(struct walker *walker, const struct unwind_rule *rule,
				uint64_t used, enum evidence needed)
{
	const struct unwind_arch *arch = walker->arch;
	const struct registers *registers = &walker->registers;
	bool pushed = arch->link == NO_REGISTER, has_fp = register_known(registers, arch->fp);
	uint64_t sp = registers->values[arch->sp] + used, caller;

	if (!register_known(registers, pushed ? arch->sp : arch->link))
		return false;
	if (!pushed)
		caller = registers->values[arch->link];
	else if (!stack_read(&walker->stack, sp, &caller))
		return false;
	if (caller_check(walker, rule, caller) < needed)
		return false;
	walker_move(walker, caller, sp + (pushed ? arch->word_size : 0),
		    registers->values[arch->fp]);
	if (!has_fp)
		register_forget(&walker->registers, arch->fp);
	return true;
}

static enum step step_through_record(struct walker *walker, const struct unwind_rule *rule)
{
	const struct unwind_arch *arch = walker->arch;
	uint64_t fp = walker->registers.values[arch->fp], caller_fp, caller;
	uint64_t sp = walker->registers.values[arch->sp];

	if (!register_known(&walker->registers, arch->fp))
		return rule->kind == RULE_STACK_SWITCH ? STEP_NEEDS_MEMORY : STEP_NO_RULE;
	if (fp == 0 || fp % arch->word_size != 0)
		return STEP_NO_RULE;
	if (!stack_read(&walker->stack, fp, &caller_fp) ||
	    !stack_read(&walker->stack, fp + arch->word_size, &caller))
		return fp - sp < LARGEST_FRAME || rule->kind == RULE_STACK_SWITCH ?
			       STEP_NEEDS_MEMORY :
			       STEP_NO_RULE;
	/* A function that made no record may have left the frame pointer at an ancestor's. */
	if ((fp < sp && rule->kind != RULE_STACK_SWITCH) ||
	    caller_check(walker, rule, caller) <
		    (rule->kind == RULE_NO_FRAME_RECORD ? MAY_CALL_THIS : CALLS_ANOTHER))
		return STEP_NO_RULE;
	walker_move(walker, caller, fp + 2 * arch->word_size, caller_fp);
	walker->sp_is_floor = true;
	/* Where calls do not push, the record can be anywhere in the frame. */
	if (arch->link != NO_REGISTER && rule->kind != RULE_THUNK)
		register_forget(&walker->registers, arch->sp);
	return STEP_TAKEN;
}

static enum step step_as_scanned(struct walker *walker, const struct unwind_rule *rule)
{
	if ((walker->sp_is_floor && rule->has_frame_record) ||
	    !register_known(&walker->registers, walker->arch->sp))
		return STEP_NO_RULE;
	struct walker trial = *walker;
	enum step step = walker_step_by_offsets(&trial, rule);
	if (step == STEP_NEEDS_MEMORY && !rule->has_frame_record)
		return step;
	if (step != STEP_TAKEN ||
	    caller_check(walker, rule, trial.registers.values[walker->arch->pc]) == NOT_A_CALLER)
		return STEP_NO_RULE;
	*walker = trial;
	return STEP_TAKEN;
}

/* The function around `pc`, by the bounds in its rule's table. Gives false if it is not all there.
 */
static bool function_load(const struct walker *walker, const struct unwind_rule *rule, uint64_t pc,
			  struct code_site *site)
{
	struct walk_code *code = walker->input->code;
	struct cfi_entry entry;

	if (!rule->table || !cfi_table_find(rule->table, rule->address, &entry) ||
	    entry.size > LARGEST_DOUBTED)
		return false;
	*site = (struct code_site){ walker->arch, .is_return = !walker->was_interrupted,
				    .kind = CODE_FUNCTION };
	site->at = rule->address + site->is_return - entry.start;
	site->code = code->bytes_at(code, pc - site->at, entry.size);
	return site->code.size == entry.size;
}

enum step heuristic_step_by_code(struct walker *walker, const struct unwind_rule *rule)
{
	struct code_site site;

	if (!function_load(walker, rule, walker->registers.values[walker->arch->pc], &site))
		return STEP_NO_RULE;
	struct unwind_rule read = rule_from_code(&site);
	return read.is_scanned ? step_as_scanned(walker, &read) : STEP_NO_RULE;
}

/* A wrong rule finds zeros too. A coroutine's entry has no frame pointer either, and cannot return.
 */
bool heuristic_is_null_root(const struct walker *walker, const struct unwind_rule *rule,
			    uint64_t pc)
{
	struct code_site site;

	return walker->registers.values[walker->arch->fp] == 0 &&
	       function_load(walker, rule, pc, &site) &&
	       !code_has_effect(site.arch, site.code, EFFECT_RETURN);
}

/* How far above the stack pointer a prologue leaves its frame record. False if it makes none. */
static bool record_distance(const struct unwind_arch *arch, struct bytes code, uint64_t *distance)
{
	struct cursor cursor = cursor_over(code.data, code.size);
	bool has_record = false;

	*distance = 0;
	while (cursor_left(&cursor) && !cursor.failed) {
		struct instruction next = arch->decode(&cursor);

		if (has_record && next.effect >= EFFECT_RETURN)
			break;
		if (has_record && next.effect == EFFECT_MOVE_SP && next.amount < 0)
			*distance -= (uint64_t)next.amount;
		if (!has_record && next.effect == EFFECT_MAKE_RECORD && arch->link != NO_REGISTER)
			*distance = (uint64_t)MAX(next.amount - 2 * arch->word_size, 0);
		has_record |= next.effect == EFFECT_MAKE_RECORD;
	}
	return has_record;
}

/*
 * The record is where the prologue left it, unless the frame has grown since, by alloca() or by
 * arguments. Further up, stale records may lie about, so one must hold a call of this function.
 */
bool heuristic_find_fp(struct walker *walker, const struct unwind_rule *rule)
{
	enum { LONGEST_PROLOGUE = 512, MAX_GROWTH = 16 << 10 };
	const struct unwind_arch *arch = walker->arch;
	struct walk_code *code = walker->input->code;
	struct cfi_entry entry;
	uint64_t distance, caller;

	if (!rule->table || !rule->has_frame_record ||
	    !register_known(&walker->registers, arch->sp) ||
	    !cfi_table_find(rule->table, rule->address, &entry))
		return false;
	struct unwind_rule placed = { .depth = rule->address + !walker->was_interrupted -
					       entry.start };
	struct bytes prologue =
		code->bytes_at(code, walker->registers.values[arch->pc] - placed.depth,
			       MIN(placed.depth, (uint64_t)LONGEST_PROLOGUE));
	bool is_placed = record_distance(arch, prologue, &distance);
	for (uint64_t growth = 0; growth < MAX_GROWTH; growth += arch->word_size) {
		uint64_t fp = walker->registers.values[arch->sp] + distance + growth;

		if (!stack_read(&walker->stack, fp + arch->word_size, &caller))
			break;
		if (caller_check(walker, &placed, caller) >=
		    (is_placed && !growth ? CALLS_ANOTHER : CALLS_THIS)) {
			register_set(&walker->registers, arch->fp, fp);
			return true;
		}
	}
	return false;
}

/* The evidence that is needed to believe that the return address is still where the call left it.
 */
static enum evidence evidence_for_leaf(const struct walker *walker, const struct unwind_rule *rule)
{
	const struct unwind_arch *arch = walker->arch;
	const uint64_t *values = walker->registers.values;

	if (arch->link == NO_REGISTER)
		return rule->kind == RULE_FRAME_RECORD || rule->kind == RULE_STACK_SWITCH ?
			       CALLS_THIS :
			       MAY_CALL_THIS;
	if (rule->kind != RULE_NO_FRAME_RECORD || !register_known(&walker->registers, arch->link))
		return CALLS_THIS;
	/* A link register that has gone stale points after a call which this same function made. */
	uint64_t link = values[arch->link];
	const struct unwind_rule *linked = walker_find_caller(walker, &link);
	bool is_stale =
		linked && !linked->table && link - linked->depth == values[arch->pc] - rule->depth;
	return is_stale ? CALLS_THIS : CALLS_ANOTHER;
}

enum step heuristic_step(struct walker *walker, const struct unwind_rule *rule)
{
	const struct unwind_arch *arch = walker->arch;
	const uint64_t *values = walker->registers.values;
	bool pushes = arch->link == NO_REGISTER;
	enum step scanned = rule->is_scanned ? step_as_scanned(walker, rule) : STEP_NO_RULE;

	if (scanned != STEP_NO_RULE)
		return scanned;
	if (walker->was_interrupted &&
	    step_without_record(walker, rule, 0, evidence_for_leaf(walker, rule)))
		return STEP_TAKEN;
	if (rule->kind == RULE_STACK_SWITCH && register_known(&walker->registers, arch->fp) &&
	    values[arch->fp] == 0)
		return STEP_NO_CALLER;
	if (rule->kind == RULE_THUNK && pushes && values[arch->fp] != values[arch->sp])
		return step_without_record(walker, rule, arch->word_size, MAY_CALL_THIS) ?
			       STEP_TAKEN :
			       STEP_NO_RULE;
	return step_through_record(walker, rule);
}
