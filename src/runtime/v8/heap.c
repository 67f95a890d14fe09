#include "runtime/v8/heap.h"
#include "base/text.h"

/* A string's type is made of these bits, and every version has the same fields. */
enum {
	FIRST_OTHER_TYPE = 0x80,
	SHAPE_MASK = 7,
	SHAPE_SEQUENTIAL = 0,
	SHAPE_CONS = 1,
	SHAPE_EXTERNAL = 2,
	SHAPE_SLICED = 3,
	SHAPE_THIN = 5,
	IS_ONE_BYTE = 8,
	IS_UNCACHED = 0x10, /* only a virtual call gives the external string's characters */
	STRING_LENGTH = 12,
	STRING_FIRST = 16,
	STRING_SECOND = 24,
};

enum { MAX_STRING_PIECES = 128, MAX_TEXT_UNITS = 1024, MAX_BYTE_ARRAY = 4 << 20 };

/* -1 if it is no object. While an object moves, its map's place holds its new address. */
static int32_t type_of(const struct v8_heap *heap, uint64_t *object)
{
	uint64_t map = v8_field(heap, *object, 0);
	uint16_t type;

	if (v8_is_object(map + 1)) {
		*object = map + 1;
		map = v8_field(heap, *object, 0);
	}
	if (!v8_is_object(map) ||
	    !look_read(heap->look, v8_address(map, heap->layout->map_type), &type, sizeof(type)))
		return -1;
	return type;
}

uint64_t v8_as(const struct v8_heap *heap, uint64_t object, int32_t type)
{
	return type_of(heap, &object) == type ? object : 0;
}

uint32_t v8_length(const struct v8_heap *heap, uint64_t array)
{
	uint64_t length = v8_field(heap, array, V8_ARRAY_LENGTH);

	return v8_is_smi(length) ? (uint32_t)MAX(v8_smi(length), 0) : 0;
}

uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int64_t index)
{
	const uint64_t weak = 2;

	if (index < 0 || index >= v8_length(heap, array))
		return 0;
	return v8_field(heap, array, V8_ARRAY_DATA + index * V8_WORD) & ~weak;
}

int64_t v8_string_length(const struct v8_heap *heap, uint64_t string)
{
	int32_t type = type_of(heap, &string);

	if (type < 0 || type >= FIRST_OTHER_TYPE)
		return -1;
	return v8_field_u32(heap, string, STRING_LENGTH);
}

struct piece {
	uint64_t string;
	uint32_t start, count;
};

static bool units_read(const struct v8_heap *heap, int32_t type, uint64_t characters,
		       struct piece piece, uint16_t *units)
{
	uint8_t bytes[1024];

	if (!(type & IS_ONE_BYTE))
		return look_read(heap->look, characters + 2 * (uint64_t)piece.start, units,
				 2 * (size_t)piece.count);
	for (size_t done = 0; done < piece.count; done += sizeof(bytes)) {
		size_t count = MIN(piece.count - done, sizeof(bytes));

		if (!look_read(heap->look, characters + piece.start + done, bytes, count))
			return false;
		for (size_t i = 0; i < count; i++)
			units[done + i] = bytes[i];
	}
	return true;
}

/* Reads the start of the piece, as far as that lies in one run of characters. 0 if it cannot. */
static uint32_t run_read(const struct v8_heap *heap, struct piece piece, uint16_t *units,
			 unsigned *budget)
{
	while (*budget && (*budget)--) {
		int32_t type = type_of(heap, &piece.string);
		uint64_t first = v8_field(heap, piece.string, STRING_FIRST);
		uint64_t second = v8_field(heap, piece.string, STRING_SECOND);
		int64_t length = v8_string_length(heap, piece.string);

		if (piece.start >= length)
			return 0;
		piece.count = (uint32_t)MIN(piece.count, length - piece.start);
		switch (type & SHAPE_MASK) {
		case SHAPE_SEQUENTIAL:
			first = v8_address(piece.string, STRING_FIRST);
			return units_read(heap, type, first, piece, units) ? piece.count : 0;
		case SHAPE_EXTERNAL:
			if (type & IS_UNCACHED)
				return 0;
			return units_read(heap, type, second, piece, units) ? piece.count : 0;
		case SHAPE_SLICED:
			piece.start += (uint32_t)v8_smi(second);
			break;
		case SHAPE_CONS:
			length = v8_string_length(heap, first);
			if (length >= 0 && piece.start >= length) {
				piece.start -= (uint32_t)length;
				first = second;
			}
			break;
		case SHAPE_THIN:
			break;
		default:
			return 0;
		}
		piece.string = first;
	}
	return 0;
}

bool v8_string_read(const struct v8_heap *heap, uint64_t string, uint32_t start, uint32_t count,
		    uint16_t *units)
{
	unsigned budget = MAX_STRING_PIECES;

	for (uint32_t done = 0, run; done < count; done += run) {
		run = run_read(heap, (struct piece){ string, start + done, count - done },
			       units + done, &budget);
		if (!run)
			return false;
	}
	return true;
}

/* Takes one character. What UTF-8 or a C string cannot hold becomes U+FFFD. */
static uint32_t character_take(const uint16_t *units, size_t count, size_t *at)
{
	uint32_t unit = units[(*at)++];

	if ((unit & 0xfc00) == 0xd800 && *at < count && (units[*at] & 0xfc00) == 0xdc00)
		return 0x10000 + ((unit & 0x3ff) << 10) + (units[(*at)++] & 0x3ffU);
	return unit == 0 || (unit & 0xf800) == 0xd800 ? 0xfffd : unit;
}

bool v8_string_to_utf8(const struct v8_heap *heap, uint64_t string, char *text, size_t size)
{
	uint16_t units[MAX_TEXT_UNITS];
	int64_t count = MIN(v8_string_length(heap, string), MAX_TEXT_UNITS);
	char *end = text;

	text[0] = '\0';
	if (count < 0 || !v8_string_read(heap, string, 0, (uint32_t)count, units))
		return false;
	for (size_t at = 0; at < (size_t)count && end + 4 < text + size;)
		end = text_put_utf8(end, character_take(units, (size_t)count, &at));
	*end = '\0';
	return true;
}

struct v8_bytes v8_bytes_of(const struct v8_heap *heap, uint64_t array, int32_t data)
{
	uint32_t length = v8_length(heap, array);
	uint64_t start = v8_address(array, data);

	return (struct v8_bytes){ heap->look, start, start + length, length > MAX_BYTE_ARRAY };
}

uint8_t v8_bytes_next(struct v8_bytes *bytes)
{
	if (bytes->at == bytes->size) {
		size_t size = MIN(bytes->end - bytes->next, sizeof(bytes->buffer));

		bytes->failed = bytes->failed || !size ||
				!look_read(bytes->look, bytes->next, bytes->buffer, size);
		if (bytes->failed)
			return 0;
		bytes->next += size;
		bytes->size = size;
		bytes->at = 0;
	}
	return bytes->buffer[bytes->at++];
}

uint64_t v8_bytes_varint(struct v8_bytes *bytes)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = v8_bytes_next(bytes);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	bytes->failed = true;
	return 0;
}
