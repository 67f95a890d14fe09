#include "unwind/code_rule.h"

#include "unwind/scan.h"

/* Start-up code clears the frame pointer within this many bytes before its call. */
enum { START_CODE_SIZE = 32 };

static bool is_empty_function(const struct code_site *site, size_t at)
{
	enum { MAX_SIZE = 16 }; /* for a landing mark and a probe's nop */
	struct cursor code = cursor_over(site->code.data, site->code.size);
	enum effect effect;

	cursor_take(&code, at);
	code = cursor_part(&code, MAX_SIZE);
	do
		effect = site->arch->decode(&code).effect;
	while (effect == EFFECT_NONE && !code.failed);
	return effect == EFFECT_RETURN && !code.failed;
}

/*
 * libgcc calls one function to overwrite the saved registers, then an empty one for debuggers to
 * break on, and then leaves for the handler.
 */
bool code_is_landing(const struct code_site *site, size_t entry, size_t size)
{
	enum { SHORT_JUMP = 32 }; /* as into the loop that pops the shadow stack */
	struct cursor code = cursor_over(site->code.data, MIN(site->code.size, entry + size));
	size_t last_return = entry, start = SIZE_MAX;

	for (cursor_take(&code, entry); cursor_left(&code) > 0;) {
		struct instruction instruction = site->arch->decode(&code);
		size_t next = (size_t)(code.at - site->code.data);
		enum effect effect = instruction.effect;

		if (effect == EFFECT_CALL &&
		    is_empty_function(site, next + (size_t)instruction.amount))
			start = last_return;
		if (effect == EFFECT_CALL)
			last_return = next;
		bool jumps_away =
			effect == EFFECT_JUMP && (uint64_t)instruction.amount > SHORT_JUMP;
		if (effect != EFFECT_RETURN && effect != EFFECT_JUMP_INDIRECT && !jumps_away)
			continue;
		if (site->at >= start && site->at < next)
			return true;
		start = SIZE_MAX;
	}
	return false;
}

/* Whether the opcode is at `distance` from the site. x86-64 and i386 with no PIC share the first.
 */
static bool has_opcode(const struct code_site *site, int distance, const uint8_t forms[2][2])
{
	size_t at = site->at + (size_t)distance;

	return at < site->code.size && site->code.size - at >= 2 &&
	       (memcmp(site->code.data + at, forms[0], 2) == 0 ||
		memcmp(site->code.data + at, forms[1], 2) == 0);
}

static bool has_byte(const struct code_site *site, int distance, uint8_t byte)
{
	size_t at = site->at + (size_t)distance;

	return at < site->code.size && site->code.data[at] == byte;
}

/* A stub pushes its number and jumps to the header, which pushes the GOT and jumps to the loader.
 */
bool rule_from_lazy_plt(const struct code_site *site, struct unwind_rule *rule)
{
	static const uint8_t push_got[2][2] = { { 0xff, 0x35 }, { 0xff, 0xb3 } };
	static const uint8_t jump_got[2][2] = { { 0xff, 0x25 }, { 0xff, 0xa3 } };
	enum {
		PUSH = 0x68,
		JUMP = 0xe9,
		ENDBR = 0xf3,
		ENDBR_SIZE = 4,
		STUB_STEP = 5,
		GOT_STEP = 6
	};
	int words = -1;

	if (site->arch->link != NO_REGISTER)
		return false;
	if (has_opcode(site, 0, push_got) && has_opcode(site, GOT_STEP, jump_got))
		words = 1;
	if (has_opcode(site, -GOT_STEP, push_got) && has_opcode(site, 0, jump_got))
		words = 2;
	for (int push = -STUB_STEP; push <= ENDBR_SIZE; push += push < 0 ? STUB_STEP : ENDBR_SIZE) {
		bool in_stub = has_opcode(site, push - GOT_STEP, jump_got) ||
			       has_byte(site, push - ENDBR_SIZE, ENDBR);

		if (in_stub && has_byte(site, push, PUSH) && has_byte(site, push + STUB_STEP, JUMP))
			words = push < 0;
	}
	if (words >= 0)
		*rule = rule_after_call(site->arch, words * site->arch->word_size);
	return words >= 0;
}

static bool clears_fp(const struct code_site *site)
{
	struct bytes clear = site->arch->clear_fp;
	size_t size = MIN(site->at, START_CODE_SIZE);

	return site->is_return && site->at <= site->code.size && size > 0 &&
	       memmem(site->code.data + site->at - size, size, clear.data, clear.size);
}

static struct unwind_rule rule_from_scans(const struct code_site *site, struct unwind_rule rule)
{
	enum scan_result result = epilogue_scan(site, &rule);

	if (result == SCAN_TELLS || site->kind == CODE_JIT)
		return rule;
	/* A function that sets the stack pointer has a frame pointer, unless it switches stacks. */
	if ((result == SCAN_LOSES_SP && rule.has_frame_record) || prologue_scan(site, &rule))
		return rule;
	if (result == SCAN_MAYBE_FRAMELESS && site->kind == CODE_FILE &&
	    site->arch->link == NO_REGISTER) {
		rule.is_scanned = true;
		rule.cfa_offset = site->arch->word_size;
		rule.return_offset = -site->arch->word_size;
	}
	/* It never returns and was never called, as in clone() and _start. */
	return result == SCAN_NO_WAY && clears_fp(site) ?
		       (struct unwind_rule){ .kind = RULE_OUTERMOST } :
		       rule;
}

static struct unwind_rule rule_from_function(const struct code_site *site)
{
	const struct unwind_arch *arch = site->arch;
	/* Whatever follows a call, the frame was as it is before it. */
	struct bytes so_far = { site->code.data, site->is_return ? MIN(site->code.size, site->at) :
								   site->code.size };
	enum frame_state state = arch->frame_state(so_far, site->at);

	if (state == FRAME_NOT_BEGUN)
		return rule_after_call(arch, 0);
	struct unwind_rule rule =
		rule_from_scans(site, (struct unwind_rule){
					      .kind = state == FRAME_MADE ? RULE_FRAME_RECORD :
									    RULE_NO_FRAME_RECORD,
					      .has_frame_record = state == FRAME_MADE,
					      .depth = site->at,
				      });
	return state == FRAME_HALF_MADE && !rule.is_scanned ?
		       rule_after_call(arch, arch->word_size) :
		       rule;
}

struct unwind_rule rule_from_code(const struct code_site *site)
{
	if (site->kind == CODE_FUNCTION)
		return rule_from_function(site);
	struct unwind_rule rule = rule_from_scans(site, rule_frame_pointer);

	/* A frame record is the saved frame pointer, right below the return address. */
	if (site->kind == CODE_FILE && rule.is_scanned &&
	    (rule.fp_offset == 0 || rule.fp_offset != rule.return_offset - site->arch->word_size)) {
		rule.kind = RULE_NO_FRAME_RECORD;
		rule.has_frame_record = false;
	}
	return rule;
}
