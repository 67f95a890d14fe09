#include "render/annotate/x86_length.h"

#include "base/cursor.h"

enum { EVEX = 0x62, VEX_LONG = 0xc4, VEX_SHORT = 0xc5 };
enum { MAP_0F = 1, MAP_0F3A = 3 };
enum { MODE_INDIRECT, MODE_DISPLACED_8, MODE_DISPLACED_32, MODE_REGISTER };
enum { BASE_IN_SIB = 4, BASE_NONE = 5 };

/* Passes over the prefix, and gives the opcode map that it selects, or 0. */
static unsigned prefix_skip(struct cursor *code)
{
	uint8_t escape = cursor_u8(code), first = cursor_u8(code);

	switch (escape) {
	case VEX_SHORT:
		return MAP_0F;
	case VEX_LONG:
		cursor_take(code, 1);
		return first & 0x1f;
	case EVEX:
		cursor_take(code, 2);
		return first & 0x07;
	default:
		return 0;
	}
}

/* The ModRM byte, with the SIB byte and the displacement that it calls for. */
static void operand_skip(struct cursor *code)
{
	uint8_t form = cursor_u8(code);
	unsigned mode = form >> 6, base = form & 7;

	if (mode != MODE_REGISTER && base == BASE_IN_SIB)
		base = cursor_u8(code) & 7;
	if (mode == MODE_DISPLACED_32 || (mode == MODE_INDIRECT && base == BASE_NONE))
		cursor_take(code, 4);
	else if (mode == MODE_DISPLACED_8)
		cursor_take(code, 1);
}

/* In the first map: shuffles, shifts by a constant, comparisons, and moves of one word. */
static bool has_immediate(unsigned map, uint8_t opcode)
{
	return map == MAP_0F3A || (map == MAP_0F && ((opcode >= 0x70 && opcode <= 0x73) ||
						     (opcode >= 0xc2 && opcode <= 0xc6)));
}

size_t x86_vector_length(struct bytes code)
{
	struct cursor cursor = cursor_over(code.data, code.size);
	unsigned map = prefix_skip(&cursor);
	uint8_t opcode = cursor_u8(&cursor);

	operand_skip(&cursor);
	cursor_take(&cursor, has_immediate(map, opcode));
	return map && !cursor.failed ? code.size - cursor_left(&cursor) : 0;
}
