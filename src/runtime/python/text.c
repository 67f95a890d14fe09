#include "runtime/python/text.h"
#include "base/text.h"

/* In a string's state, from its kind up. The kind is the bytes of a character. */
enum { KIND_MASK = 7, IS_COMPACT = 8, IS_ASCII = 16 };

static char *character_put(char *out, uint32_t character)
{
	/* Python holds each byte of a file name that is not UTF-8 as a lone surrogate. */
	if (character >= 0xdc80 && character <= 0xdcff) {
		*out++ = (char)character;
		return out;
	}
	if (character == 0 || character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff))
		character = 0xfffd;
	return text_put_utf8(out, character);
}

static bool is_string(struct python_reader *reader, uint64_t object)
{
	enum { TYPE_BASE = 256, MAX_BASES = 8 };
	uint64_t type = python_type_of(reader, object);
	/* A free-threaded build's object header is longer. */
	uint32_t base = TYPE_BASE + reader->layout.object_type - 8;

	for (int i = 0; i < MAX_BASES && type && type != reader->python->types.string; i++)
		type = look_u64(reader->look, type + base);
	return type == reader->python->types.string;
}

bool python_text_read(struct python_reader *reader, uint64_t string, struct python_text *text)
{
	const struct python_layout *layout = &reader->layout;
	struct look *look = reader->look;
	uint8_t units[4 * PYTHON_MAX_CHARACTERS];

	if (!is_string(reader, string))
		return false;

	uint32_t state = look_u32(look, string + layout->string_state) >> layout->string_kind_shift;
	uint64_t length = look_u64(look, string + layout->string_length);
	size_t width = state & KIND_MASK, size = MIN(length, PYTHON_MAX_CHARACTERS) * width;
	uint64_t data = !(state & IS_COMPACT) ? look_u64(look, string + layout->compact_data) :
			state & IS_ASCII      ? string + layout->ascii_data :
						string + layout->compact_data;
	char *out = text->bytes;

	if ((width != 1 && width != 2 && width != 4) || !look_read(look, data, units, size))
		return false;
	for (size_t at = 0; at < size; at += width) {
		uint32_t character = 0;

		for (size_t i = 0; i < width; i++)
			character |= (uint32_t)units[at + i] << 8 * i;
		out = character_put(out, character);
	}
	*out = '\0';
	return true;
}
