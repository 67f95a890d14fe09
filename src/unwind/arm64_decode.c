/* The encodings are in section C4.1 of the Arm Architecture Reference Manual. */
#include "unwind/instruction.h"

enum { FP = 29, LINK = 30, SP = 31, INSTRUCTION_SIZE = 4, WORD = 8 };

static const struct {
	uint32_t mask, value;
	enum effect effect;
	uint8_t lowest, width; /* of the field that gives the target, in instructions */
} transfers[] = {
	{ 0xfc000000, 0x94000000, EFFECT_CALL, 0, 26 }, /* bl */
	{ 0xfc000000, 0x14000000, EFFECT_JUMP, 0, 26 }, /* b */
	{ 0xff000000, 0x54000000, EFFECT_BRANCH, 5, 19 }, /* b.cond */
	{ 0x7e000000, 0x34000000, EFFECT_BRANCH, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, EFFECT_BRANCH, 5, 14 }, /* tbz, tbnz */
	/* These three include the forms that check a signature. */
	{ 0xfefff000, 0xd63f0000, EFFECT_CALL_INDIRECT },
	{ 0xfefff000, 0xd61f0000, EFFECT_JUMP_INDIRECT },
	{ 0xfffff000, 0xd65f0000, EFFECT_RETURN },
	{ 0xff800003, 0xd4000000, EFFECT_STOP }, /* brk, hlt */
	{ 0xffff0000, 0x00000000, EFFECT_STOP }, /* udf */
};

static unsigned field(uint32_t word, unsigned lowest, unsigned width)
{
	return word >> lowest & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
	int64_t sign = (INT64_C(1) << width) / 2;

	return (field(word, lowest, width) ^ sign) - sign;
}

/* ldp and stp, based on the stack pointer. */
static struct instruction pair_effect(uint32_t word)
{
	bool is_vector = field(word, 26, 1), loads = field(word, 22, 1);
	bool moves_sp = field(word, 23, 1), is_post_index = field(word, 23, 2) == 1;
	bool is_record = !is_vector && field(word, 0, 5) == FP && field(word, 10, 5) == LINK;
	unsigned size = 4U << (is_vector ? field(word, 30, 2) : field(word, 31, 1));
	int64_t offset = signed_field(word, 15, 7) * size;

	if (is_record && !loads)
		return (struct instruction){ EFFECT_MAKE_RECORD,
					     moves_sp ? 0 : offset + 2 * (int64_t)WORD };
	struct instruction pair = { EFFECT_MOVE_SP, moves_sp ? offset : 0,
				    .slot = is_post_index ? 0 : offset };
	if (is_vector || !loads)
		return pair;
	pair.loads_fp = field(word, 0, 5) == FP;
	pair.loads_link = field(word, 0, 5) == LINK || field(word, 10, 5) == LINK;
	if (!pair.loads_fp && field(word, 10, 5) == LINK)
		pair.slot += WORD;
	return pair;
}

/* ldr and str of one register, based on the stack pointer. */
static struct instruction single_effect(uint32_t word)
{
	bool is_scaled = field(word, 24, 1), loads_word = (word & 0xc4c00000) == 0xc0400000;
	int64_t offset =
		is_scaled ? (int64_t)field(word, 10, 12) * WORD : signed_field(word, 12, 9);
	bool moves_sp = !is_scaled && field(word, 10, 1);
	bool is_post_index = moves_sp && !field(word, 11, 1);

	return (struct instruction){ EFFECT_MOVE_SP, moves_sp ? offset : 0,
				     loads_word && field(word, 0, 5) == FP,
				     loads_word && field(word, 0, 5) == LINK,
				     is_post_index ? 0 : offset };
}

static struct instruction stack_effect(uint32_t word)
{
	bool from_sp = field(word, 5, 5) == SP, to_sp = field(word, 0, 5) == SP;
	bool adds_immediate = (word & 0xbf800000) == 0x91000000; /* or subtracts */

	if (from_sp && (word & 0x3a000000) == 0x28000000)
		return pair_effect(word);
	if (from_sp && ((word & 0x3b000000) == 0x39000000 || (word & 0x3b200000) == 0x38000000))
		return single_effect(word);
	if (from_sp && to_sp && adds_immediate) {
		int64_t amount = (int64_t)field(word, 10, 12) << (12 * field(word, 22, 1));

		return (struct instruction){ EFFECT_MOVE_SP,
					     field(word, 30, 1) ? -amount : amount };
	}
	bool adds_register = (word & 0xbfe00000) == 0x8b200000;
	bool masks = (word & 0xff800000) == 0x92000000;
	bool adds_vector_length = (word & 0xffa0f800) == 0x04205000;
	bool sets_sp = to_sp && (adds_immediate || adds_register || masks || adds_vector_length);
	return (struct instruction){ sets_sp ? EFFECT_SET_SP : EFFECT_NONE };
}

struct instruction arm64_decode(struct cursor *code)
{
	uint32_t word = cursor_u32(code);

	for (size_t i = 0; i < COUNT_OF(transfers); i++) {
		int64_t target = signed_field(word, transfers[i].lowest, transfers[i].width);

		if ((word & transfers[i].mask) == transfers[i].value)
			return (struct instruction){ transfers[i].effect,
						     (target - 1) * INSTRUCTION_SIZE };
	}
	return stack_effect(word);
}
