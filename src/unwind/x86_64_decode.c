/* The layout of an instruction is in volume 2 of Intel's manual: chapter 2 and appendix A. */
#include "unwind/instruction.h"

enum { RSP = 4, RBP = 5, NOT_A_REGISTER = -1 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/*
 * What follows each opcode. A capital letter has a ModRM byte before its immediate.
 *
 *	.  nothing	M  ModRM alone	b  1 byte	w  2 bytes	d  4 bytes	q  8 bytes
 *	z  2 or 4 bytes	v  2, 4 or 8	p  a prefix	x  the code does not go on
 */
static const char one_byte_forms[] = "MMMMbzxxMMMMbzxx"
				     "MMMMbzxxMMMMbzxx"
				     "MMMMbzpxMMMMbzpx"
				     "MMMMbzpxMMMMbzpx"
				     "pppppppppppppppp"
				     "................"
				     "xxxMppppzZbB...."
				     "bbbbbbbbbbbbbbbb"
				     "BZxBMMMMMMMMMMMM"
				     "..........x....."
				     "qqqq....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BBw.xxBZx.xxxbxx"
				     "MMMMxxx.MMMMMMMM"
				     "bbbbbbbbddxb...."
				     "pxppx.BZ......MM";
static const char two_byte_forms[] = "MMMMx.xxxxxxxMxx"
				     "MMMMMMMMMMMMMMMM"
				     "xxxxxxxxMMMMMMMM"
				     "x.x.xxxxxxxxxxxx"
				     "MMMMMMMMMMMMMMMM"
				     "MMMMMMMMMMMMMMMM"
				     "MMMMMMMMMMMMMMMM"
				     "BBBBMMM.MMMMMMMM"
				     "dddddddddddddddd"
				     "MMMMMMMMMMMMMMMM"
				     "xx.MBMxxxxxMBMMM"
				     "MMMMMMMMMxBMMMMM"
				     "MMBMBBBM........"
				     "MMMMMMMMMMMMMMMM"
				     "MMMMMMMMMMMMMMMM"
				     "MMMMMMMMMMMMMMMx";

enum opcode_map { MAP_ONE_BYTE, MAP_0F, MAP_0F_38, MAP_0F_3A };

struct fields {
	int64_t word; /* 8, or 4 for i386 */
	uint8_t rex;
	bool has_short_operand;
	unsigned map;
	uint8_t opcode;
	int reg, operand; /* the registers that ModRM names */
	int base; /* of an address that is only a register and a displacement */
	int64_t displacement, immediate;
};

static int64_t signed_read(struct cursor *code, size_t size)
{
	if (size == 1)
		return (int8_t)cursor_u8(code);
	if (size == 4)
		return (int32_t)cursor_u32(code);
	cursor_take(code, size);
	return 0;
}

/* What x86-64 takes for a REX prefix is inc or dec on i386, where an address is also shorter. */
static char one_byte_form(const struct fields *fields, uint8_t opcode)
{
	char form = one_byte_forms[opcode];

	if (fields->word == 8)
		return form;
	if (opcode >> 4 == 4)
		return '.';
	return (char)(form == 'q' ? 'd' : form);
}

static void opcode_read(struct cursor *code, struct fields *fields)
{
	uint8_t byte = cursor_u8(code);

	for (; one_byte_form(fields, byte) == 'p'; byte = cursor_u8(code)) {
		fields->rex = byte >> 4 == 4 ? byte : 0;
		fields->has_short_operand |= byte == 0x66;
	}
	if (byte == 0x0f) {
		byte = cursor_u8(code);
		fields->map = byte == 0x38 ? MAP_0F_38 : byte == 0x3a ? MAP_0F_3A : MAP_0F;
		fields->opcode = fields->map == MAP_0F ? byte : cursor_u8(code);
	} else if (byte == 0xc5 || byte == 0xc4 || byte == 0x62) { /* the two of VEX, and EVEX */
		unsigned map = cursor_u8(code) & 7;

		fields->map = byte == 0xc5 ? MAP_0F : MAX(map, MAP_0F);
		cursor_take(code, byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2);
		fields->opcode = cursor_u8(code);
	} else {
		fields->opcode = byte;
	}
}

static void modrm_read(struct cursor *code, struct fields *fields)
{
	uint8_t modrm = cursor_u8(code);
	int mode = modrm >> 6, low = modrm & 7, high = fields->rex & REX_B ? 8 : 0;
	bool has_index = false;

	fields->reg = (modrm >> 3 & 7) | (fields->rex & REX_R ? 8 : 0);
	if (mode == 3) {
		fields->operand = low | high;
		return;
	}
	if (low == RSP) {
		uint8_t sib = cursor_u8(code);

		has_index = (sib >> 3 & 7) != RSP || (fields->rex & REX_X);
		low = sib & 7;
	}
	bool has_base = mode != 0 || low != RBP;
	fields->displacement = signed_read(code, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
	fields->base = has_base && !has_index ? low | high : NOT_A_REGISTER;
}

static char form_of(const struct fields *fields)
{
	if (fields->map > MAP_0F)
		return fields->map == MAP_0F_3A ? 'B' : 'M';
	if (fields->map == MAP_0F)
		return two_byte_forms[fields->opcode];
	return one_byte_form(fields, fields->opcode);
}

static size_t immediate_size(const struct fields *fields, char form)
{
	/* Of the group that begins with TEST, it alone has an immediate. */
	if (fields->map == MAP_ONE_BYTE && (fields->opcode | 1) == 0xf7 && (fields->reg & 7) > 1)
		return 0;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'd':
		return 4;
	case 'q':
		return 8;
	case 'v':
	case 'z':
	case 'Z':
		if (fields->rex & REX_W)
			return form == 'v' ? 8 : 4;
		return fields->has_short_operand ? 2 : 4;
	default:
		return 0;
	}
}

/* HotSpot may copy the stack pointer first, and then add the distance to the record. */
static struct instruction record_making(const struct fields *fields, struct cursor rest)
{
	bool adds = cursor_u8(&rest) == (0x40 | REX_W);
	uint8_t opcode = cursor_u8(&rest);

	adds = adds && (opcode | 2) == 0x83 && cursor_u8(&rest) == (0xc0 | RBP);
	int64_t distance = adds ? signed_read(&rest, opcode == 0x83 ? 1 : 4) : 0;
	return (struct instruction){ EFFECT_MAKE_RECORD, distance + 2 * fields->word };
}

/* An instruction with a ModRM byte that is no call, jump, push or pop. */
static struct instruction arithmetic_effect(const struct fields *fields, struct cursor rest)
{
	enum { ADD = 0, SUBTRACT = 5, COMPARISON = 7 };
	uint8_t opcode = fields->opcode;
	bool has_immediate = opcode == 0x81 || opcode == 0x83;
	bool is_binary = opcode < 0x38 && (opcode & 5) == 1, is_move = (opcode | 2) == 0x8b;
	bool writes_reg = opcode == 0x8d || ((is_binary || is_move) && (opcode & 2));
	int target = writes_reg ? fields->reg : fields->operand;
	int source = writes_reg ? fields->operand : fields->reg;

	if (is_move && target == RBP && source == RSP)
		return record_making(fields, rest);
	if (opcode == 0x87 && (target == RSP || source == RSP)) /* xchg */
		return (struct instruction){ EFFECT_SET_SP };
	if (opcode == 0x8b && target == RBP && fields->base == RSP)
		return (struct instruction){ EFFECT_MOVE_SP, .loads_fp = true,
					     .slot = fields->displacement };
	if (target != RSP)
		return (struct instruction){ EFFECT_NONE };
	if (opcode == 0x8d && fields->base == RSP) /* lea */
		return (struct instruction){ EFFECT_MOVE_SP, fields->displacement };
	if (has_immediate && (source == ADD || source == SUBTRACT))
		return (struct instruction){ EFFECT_MOVE_SP, source == ADD ? fields->immediate :
									     -fields->immediate };
	bool writes = is_binary || is_move || writes_reg || (has_immediate && source != COMPARISON);
	return (struct instruction){ writes ? EFFECT_SET_SP : EFFECT_NONE };
}

static struct instruction one_byte_effect(const struct fields *fields, struct cursor rest)
{
	const struct instruction group_5[8] = {
		[2] = { EFFECT_CALL_INDIRECT },		 [3] = { EFFECT_STOP },
		[4] = { EFFECT_JUMP_INDIRECT },		 [5] = { EFFECT_STOP },
		[6] = { EFFECT_MOVE_SP, -fields->word }, [7] = { EFFECT_STOP },
	};

	switch (fields->opcode) {
	case 0x50 ... 0x57: /* push */
	case 0x68:
	case 0x6a:
	case 0x9c:
		return (struct instruction){ EFFECT_MOVE_SP, -fields->word,
					     .pushes_fp = fields->opcode == 0x50 + RBP &&
							  !(fields->rex & REX_B) };
	case 0x58 ... 0x5f: /* pop */
	case 0x8f:
	case 0x9d:
		return (struct instruction){ EFFECT_MOVE_SP, fields->word,
					     fields->opcode == 0x58 + RBP &&
						     !(fields->rex & REX_B) };
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return (struct instruction){ EFFECT_BRANCH, fields->immediate };
	case 0xc2:
	case 0xc3:
		return (struct instruction){ EFFECT_RETURN };
	case 0xc9: /* leave */
		return (struct instruction){ EFFECT_SET_SP };
	case 0xe8:
		return (struct instruction){ EFFECT_CALL, fields->immediate };
	case 0xe9:
	case 0xeb:
		return (struct instruction){ EFFECT_JUMP, fields->immediate };
	case 0xff:
		return group_5[fields->reg & 7];
	default:
		return arithmetic_effect(fields, rest);
	}
}

static struct instruction decode(struct cursor *code, int64_t word)
{
	struct fields fields = { .word = word,
				 .reg = NOT_A_REGISTER,
				 .operand = NOT_A_REGISTER,
				 .base = NOT_A_REGISTER };

	opcode_read(code, &fields);
	char form = form_of(&fields);
	if (form == 'x')
		return (struct instruction){ EFFECT_STOP };
	if (form == 'M' || form == 'B' || form == 'Z')
		modrm_read(code, &fields);
	fields.immediate = signed_read(code, immediate_size(&fields, form));
	if (fields.map == MAP_ONE_BYTE)
		return one_byte_effect(&fields, *code);
	return (struct instruction){ form == 'd' ? EFFECT_BRANCH : EFFECT_NONE, fields.immediate };
}

struct instruction x86_64_decode(struct cursor *code)
{
	return decode(code, 8);
}

struct instruction i386_decode(struct cursor *code)
{
	return decode(code, 4);
}
