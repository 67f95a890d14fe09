#include "runtime/python/line_table.h"

#include "base/cursor.h"

/* Pairs: the bytes up to the next change, and the change of line. */
static int64_t line_in_lnotab(struct cursor table, int64_t line, uint64_t offset)
{
	for (uint64_t at = 0; cursor_left(&table) >= 2;) {
		at += cursor_u8(&table);
		if (at > offset)
			break;
		line += (int8_t)cursor_u8(&table);
	}
	return line;
}

/* Pairs: the length of a range, and the change of line at its start. */
static int64_t line_in_ranges(struct cursor table, int64_t line, uint64_t offset)
{
	for (uint64_t end = 0; cursor_left(&table) >= 2;) {
		end += cursor_u8(&table);

		int8_t step = (int8_t)cursor_u8(&table);

		line += step == INT8_MIN ? 0 : step;
		if (end > offset)
			return step == INT8_MIN ? 0 : line;
	}
	return 0;
}

/* Six bits a byte, lowest first, with the sign in the lowest bit. */
static int64_t signed_varint(struct cursor *table)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;

	for (int shift = 0; shift < 36 && byte & 0x40; shift += 6) {
		byte = cursor_u8(table);
		value |= (uint64_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only an entry's first byte has its top bit set, so the columns can be passed over unread. */
static int64_t line_in_locations(struct cursor table, int64_t line, uint64_t offset)
{
	enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };

	for (uint64_t end = 0; cursor_left(&table);) {
		uint8_t first = cursor_u8(&table);
		int form = first >> 3 & 15;

		if (!(first & 0x80))
			continue;
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += signed_varint(&table);
		else if (form >= ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
		end += 2 * ((first & 7U) + 1);
		if (end > offset)
			return form == NO_LOCATION ? 0 : line;
	}
	return 0;
}

uint32_t python_line_at(uint32_t minor, struct bytes table, uint32_t first_line, uint64_t offset)
{
	struct cursor cursor = cursor_over(table.data, table.size);
	int64_t line = minor >= 11 ? line_in_locations(cursor, first_line, offset) :
		       minor == 10 ? line_in_ranges(cursor, first_line, offset) :
				     line_in_lnotab(cursor, first_line, offset);

	return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
