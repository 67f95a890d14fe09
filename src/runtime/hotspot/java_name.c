#include "runtime/hotspot/java_name.h"

#include "base/cursor.h"
#include "base/text.h"

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATES = 0x400, MALFORMED = -1 };

/* One UTF-16 unit, in up to three bytes. */
static int32_t unit_read(struct cursor *input)
{
	uint8_t first = cursor_u8(input);

	if (first < 0xc0 || first >= 0xf0)
		return first > 0 && first < 0x80 ? first : MALFORMED;
	int32_t unit = first & (first < 0xe0 ? 0x1f : 0x0f);

	for (int more = first < 0xe0 ? 1 : 2; more > 0; more--) {
		uint8_t byte = cursor_u8(input);

		if (byte >> 6 != 2)
			return MALFORMED;
		unit = unit << 6 | (byte & 0x3f);
	}
	return unit;
}

static int32_t character_read(struct cursor *input)
{
	int32_t unit = unit_read(input);

	if (unit < HIGH_SURROGATE || unit >= LOW_SURROGATE + SURROGATES)
		return unit ?: '?';
	struct cursor rest = *input;
	int32_t low = unit_read(&rest) - LOW_SURROGATE;

	if (unit >= LOW_SURROGATE || low < 0 || low >= SURROGATES)
		return '?';
	*input = rest;
	return 0x10000 + (unit - HIGH_SURROGATE) * SURROGATES + low;
}

/* Writes the symbol as UTF-8, which is never longer, and gives its end; NULL if it is malformed. */
static char *symbol_write(char *text, const struct java_symbol *symbol)
{
	struct cursor input = cursor_over(symbol->bytes, symbol->size);

	while (cursor_left(&input) > 0) {
		int32_t character = character_read(&input);

		if (input.failed && symbol->size == JAVA_MAX_SYMBOL)
			break;
		if (character == MALFORMED)
			return NULL;
		text = text_put_utf8(text, (uint32_t)character);
	}
	*text = 0;
	return text;
}

/* A lambda's class is named after its address, which would make it a new one in every run. */
static char *address_cut(char *class, char *end)
{
	char *plus = strrchr(class, '+');
	bool is_address = plus && plus[1] == '0' && plus[2] == 'x' &&
			  plus + 3 + strspn(plus + 3, "0123456789abcdef") == end;

	return is_address ? plus : end;
}

bool java_name_make(struct java_name *name, const struct java_symbol *class,
		    const struct java_symbol *method, const struct java_symbol *source)
{
	char *end = symbol_write(name->name, class);

	if (!end)
		return false;
	end = address_cut(name->name, end);

	const char *slash = strrchr(name->name, '/');
	size_t package = slash && source->size ? (size_t)(slash + 1 - name->name) : 0;

	memcpy(name->file, name->name, package);
	for (char *at = name->name; at < end; at++) {
		if (*at == '/')
			*at = '.';
	}
	*end++ = '.';
	return symbol_write(end, method) && symbol_write(name->file + package, source);
}
