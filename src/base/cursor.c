#include "base/cursor.h"

static uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	cursor_fail(cursor);
	return 0;
}

uint64_t cursor_uleb(struct cursor *cursor)
{
	return cursor_leb(cursor, false);
}

int64_t cursor_sleb(struct cursor *cursor)
{
	return (int64_t)cursor_leb(cursor, true);
}

const char *cursor_text(struct cursor *cursor)
{
	size_t length = strnlen((const char *)cursor->at, cursor_left(cursor));
	const char *text = cursor_take(cursor, length + 1);

	return text ? text : "";
}
