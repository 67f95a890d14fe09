#include "base/escape.h"

#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>

#define NOT_A_CHARACTER UINT32_MAX

/* Gives the length in bytes of the first character; an invalid byte stands alone. */
static size_t utf8_decode(const char *text, uint32_t *character)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;

	*character = bytes[0] < 0x80 ? bytes[0] : NOT_A_CHARACTER;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 1;
	size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t value = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*character = value;
	return length;
}

/* Besides the C0 and C1 controls: line separators, direction overrides, and what XML forbids. */
static bool is_printable(uint32_t character)
{
	return character >= ' ' && !(character >= 0x7f && character < 0xa0) &&
	       !(character >= 0x2028 && character <= 0x202e) &&
	       !(character >= 0x2066 && character <= 0x2069) && character != 0xfffe &&
	       character != 0xffff && character != NOT_A_CHARACTER;
}

static locale_t utf8_locale;

static void utf8_locale_load(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* The text is UTF-8 whatever the user's locale is. An unassigned character takes one column. */
static int printable_width(uint32_t character)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, utf8_locale_load);
	locale_t locale = uselocale(utf8_locale);
	int width = wcwidth((wchar_t)character);
	uselocale(locale);
	return width < 0 ? 1 : width;
}

/* The letter after the backslash, or 0. */
static char short_escape(uint32_t character)
{
	switch (character) {
	case '\n':
		return 'n';
	case '\t':
		return 't';
	case '\r':
		return 'r';
	default:
		return 0;
	}
}

static int character_width(uint32_t character, size_t length)
{
	if (is_printable(character))
		return character < 0x80 ? 1 : printable_width(character);
	return short_escape(character) ? 2 : 4 * (int)length;
}

static void character_write(struct output *output, uint32_t character, const char *text,
			    size_t length)
{
	if (is_printable(character)) {
		output_bytes(output, text, length);
	} else if (short_escape(character)) {
		output_format(output, "\\%c", short_escape(character));
	} else {
		for (size_t i = 0; i < length; i++)
			output_format(output, "\\x%02x", (uint8_t)text[i]);
	}
}

int escape_clipped(struct output *output, const char *text, int width)
{
	int used = 0;
	uint32_t character;

	while (used < width && text[used] >= ' ' && text[used] < 0x7f)
		used++;
	if (output)
		output_bytes(output, text, (size_t)used);
	for (text += used; *text;) {
		size_t length = utf8_decode(text, &character);
		int columns = character_width(character, length);

		if (columns > width - used)
			break;
		if (output)
			character_write(output, character, text, length);
		used += columns;
		text += length;
	}
	return used;
}

void escape_terminal(struct output *output, const char *text)
{
	escape_clipped(output, text, INT_MAX);
}

int escape_width(const char *text)
{
	return escape_clipped(NULL, text, INT_MAX);
}

void escape_padded(struct output *output, const char *text, int width)
{
	if (width > 0)
		output_repeat(output, ' ', width - escape_width(text));
	int used = escape_clipped(output, text, INT_MAX);
	if (width < 0)
		output_repeat(output, ' ', -width - used);
}

void escape_filled(struct output *output, const char *text, int margin, int width)
{
	static const char blanks[] = " \t\r\n";
	AUTO_OUTPUT struct output word = { 0 };

	for (int column = margin; *(text += strspn(text, blanks)); text += strcspn(text, blanks)) {
		word.size = 0;
		output_bytes(&word, text, strcspn(text, blanks));
		if (column > margin && column + 1 + escape_width(output_string(&word)) > width) {
			output_format(output, "\n%*s", margin, "");
			column = margin;
		} else if (column > margin) {
			output_char(output, ' ');
			column++;
		}
		column += escape_clipped(output, output_string(&word), INT_MAX);
	}
}

static void json_character(struct output *output, const char *text, uint32_t character,
			   size_t length)
{
	/* Within a script element, only "</" and "<!" mean anything to the HTML parser. */
	bool opens_tag = character == '<' && (text[1] == '/' || text[1] == '!');

	if (character == '"' || character == '\\')
		output_format(output, "\\%c", (char)character);
	else if (short_escape(character))
		output_format(output, "\\%c", short_escape(character));
	else if (opens_tag || !is_printable(character))
		output_format(output, "\\u%04x", character == NOT_A_CHARACTER ? 0xfffd : character);
	else
		output_bytes(output, text, length);
}

static bool is_plain_in_json(char byte)
{
	return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\' && byte != '<';
}

void escape_json(struct output *output, const char *text)
{
	uint32_t character;

	output_char(output, '"');
	for (size_t length; *text; text += length) {
		for (length = 0; is_plain_in_json(text[length]);)
			length++;
		if (length > 0) {
			output_bytes(output, text, length);
			continue;
		}
		length = utf8_decode(text, &character);
		json_character(output, text, character, length);
	}
	output_char(output, '"');
}

void escape_markup(struct output *output, const char *text)
{
	static const char special[] = "&<>\"'";
	static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&#39;" };
	uint32_t character;

	for (size_t length; *text; text += length) {
		const char *found = strchr(special, *text);

		length = utf8_decode(text, &character);
		if (found)
			output_text(output, entities[found - special]);
		else
			character_write(output, character, text, length);
	}
}

/* Digits with a fraction or a percent sign if any, as the writers of CSV spell their numbers. */
static bool is_unsigned_number(const char *text)
{
	static const char digits[] = "0123456789";
	size_t length = strspn(text, digits);

	if (!length)
		return false;
	if (text[length] == '.')
		length += 1 + strspn(text + length + 1, digits);
	return !text[length + (text[length] == '%')];
}

bool escape_csv_needs_mark(const char *text)
{
	text += strspn(text, " ");
	if (*text == '+' || *text == '-')
		return text[1] && !is_unsigned_number(text + 1);
	return *text && strchr("=@'\"\t\r", *text);
}

bool escape_shell(struct output *output, const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%";
	AUTO_OUTPUT struct output shown = { 0 };

	if (*text && text[strspn(text, plain)] == '\0') {
		output_text(output, text);
		return true;
	}
	escape_terminal(&shown, text);
	bool is_printable = strcmp(output_string(&shown), text) == 0;
	output_text(output, is_printable ? "'" : "$'");
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (!is_printable && !strchr(plain, *at))
			output_format(output, "\\x%02x", *at);
		else if (*at == '\'')
			output_text(output, "'\\''");
		else
			output_char(output, (char)*at);
	}
	output_char(output, '\'');
	return is_printable;
}

void escape_csv(struct output *output, const char *text, const char *separator)
{
	/* A leading double quote is kept as text by the quotes around the field. */
	bool marked = *text != '"' && escape_csv_needs_mark(text);
	bool quoted = strpbrk(text, "\"\r\n") || (*separator && strstr(text, separator)) ||
		      (marked && *separator == CSV_TEXT_MARK);

	output_repeat(output, '"', quoted);
	output_repeat(output, CSV_TEXT_MARK, marked);
	for (; *text; text++)
		output_repeat(output, *text, *text == '"' ? 2 : 1);
	output_repeat(output, '"', quoted);
}
