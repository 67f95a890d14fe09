#include "event/json_file.h"

#include <errno.h>
#include <iconv.h>

#include "base/file.h"
#include "base/text.h"

#define MAX_FILE_SIZE (256u << 20)

static struct error *utf16_convert(const char *path, const char *encoding, struct output *text)
{
	AUTO_OUTPUT struct output raw = *text;
	char *from = raw.data;
	size_t room = 2 * raw.size;

	*text = (struct output){ 0 };
	char *to = output_claim(text, room);
	TRY_ALLOCATE(to);
	iconv_t converter = iconv_open("UTF-8", encoding);
	if ((intptr_t)converter == -1)
		return error_system(errno, "%s: cannot convert from %s", path, encoding);
	iconv(converter, &from, &raw.size, &to, &room);
	iconv_close(converter);
	text->size -= room;
	if (raw.size)
		return error_hint(error_new(ERROR_DAMAGED, "%s: byte %td is not valid %s", path,
					    from - raw.data + 1, encoding),
				  "save the file as UTF-8");
	return NULL;
}

struct error *json_file_decode(const char *path, struct output *text)
{
	TRY(file_read(path, MAX_FILE_SIZE, text));

	const uint8_t *start = (const uint8_t *)text->data;

	/* JSON begins in ASCII, so without a byte-order mark a zero byte means UTF-16. */
	if (text->size >= 2 && (start[0] >= 0xfe || !start[0] || !start[1]))
		TRY(utf16_convert(path, start[0] == 0xfe || !start[0] ? "UTF-16BE" : "UTF-16LE",
				  text));
	if (text_after(output_string(text), "\xef\xbb\xbf"))
		memmove(text->data, text->data + 3, text->size -= 3);
	return output_flush(text);
}

/* The recursion is as deep as the file's nesting, which the parser limits. */
static struct error *scalars_to_strings(json_t *parent)
{
	const char *key;
	json_t *value;

	for (size_t i = 0; i < json_array_size(parent); i++)
		TRY(scalars_to_strings(json_array_get(parent, i)));
	json_object_foreach(parent, key, value)
	{
		AUTO_OUTPUT struct output text = { 0 };

		TRY(scalars_to_strings(value));
		if (!json_is_number(value) && !json_is_boolean(value))
			continue;
		output_format(&text, "%.17g", json_is_true(value) ? 1 : json_number_value(value));
		TRY(output_flush(&text));
		if (json_object_set_new(parent, key, json_string(output_string(&text))) < 0)
			return error_no_memory();
	}
	return NULL;
}

static struct error *fault_explain(const char *path, const json_error_t *fault)
{
	enum json_error_code code = json_error_code(fault);
	bool has_nul = code == json_error_null_character || code == json_error_null_byte_in_key;
	struct error *error =
		error_new(ERROR_DAMAGED, "%s: line %d, column %d: %s", path, fault->line,
			  MAX(fault->column, 1), has_nul ? "a string holds \\u0000" : fault->text);

	if (has_nul)
		return error_hint(error, "take it out");
	if (code == json_error_duplicate_key)
		return error_hint(error, "take one out, or begin a new object with \"}, {\"");
	if (code == json_error_invalid_utf8)
		return error_hint(error, "save the file as UTF-8 or UTF-16");
	if (text_after(fault->text, "invalid escape"))
		return error_hint(error, "JSON doubles a backslash, as in \"page\\\\-faults\"");
	return error_hint(error,
			  "the file must hold one JSON array or object, with no comments and "
			  "no comma after a last item");
}

struct error *json_file_parse(const char *path, const struct output *text, size_t flags,
			      json_t **root)
{
	json_error_t fault;
	json_auto_t *parsed = json_loadb(text->size ? text->data : "", text->size, flags, &fault);

	/* Jansson gives no reason for some of its failures to allocate. */
	if (!parsed && (!fault.text[0] || json_error_code(&fault) == json_error_out_of_memory))
		return error_no_memory();
	if (!parsed)
		return fault_explain(path, &fault);
	TRY(scalars_to_strings(parsed));
	*root = TAKE(parsed);
	return NULL;
}
