#include "event/json_file.h"

#include <jansson.h>

#include "base/dynamic.h"
#include "base/file.h"
#include "base/text.h"

#define LARGEST_FILE (256u << 20)

struct jansson {
	__typeof__(json_loadb) *json_loadb;
	__typeof__(json_delete) *json_delete;
	__typeof__(json_array_size) *json_array_size;
	__typeof__(json_array_get) *json_array_get;
	__typeof__(json_object_size) *json_object_size;
	__typeof__(json_object_iter) *json_object_iter;
	__typeof__(json_object_iter_next) *json_object_iter_next;
	__typeof__(json_object_iter_key) *json_object_iter_key;
	__typeof__(json_object_iter_value) *json_object_iter_value;
	__typeof__(json_string_value) *json_string_value;
	__typeof__(json_number_value) *json_number_value;
};

static const struct dynamic_function jansson_functions[] = {
	DYNAMIC_FUNCTION(struct jansson, json_loadb),
	DYNAMIC_FUNCTION(struct jansson, json_delete),
	DYNAMIC_FUNCTION(struct jansson, json_array_size),
	DYNAMIC_FUNCTION(struct jansson, json_array_get),
	DYNAMIC_FUNCTION(struct jansson, json_object_size),
	DYNAMIC_FUNCTION(struct jansson, json_object_iter),
	DYNAMIC_FUNCTION(struct jansson, json_object_iter_next),
	DYNAMIC_FUNCTION(struct jansson, json_object_iter_key),
	DYNAMIC_FUNCTION(struct jansson, json_object_iter_value),
	DYNAMIC_FUNCTION(struct jansson, json_string_value),
	DYNAMIC_FUNCTION(struct jansson, json_number_value),
};

static const struct dynamic_library jansson_library = {
	.purpose = "reading JSON",
	.sonames = { "libjansson.so.4" },
	.package = "libjansson4",
	.functions = jansson_functions,
	.function_count = COUNT_OF(jansson_functions),
};

static void utf8_write(struct output *text, uint32_t point)
{
	static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	output_char(text, (char)(leads[more] | point >> 6 * more));
	while (more--)
		output_char(text, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

/* A lone surrogate comes out as invalid UTF-8, which the parser reports with its place. */
static void utf16_decode(struct bytes raw, bool big_endian, struct output *text)
{
	uint32_t high = 0;

	for (size_t at = 0; at + 1 < raw.size; at += 2) {
		uint32_t unit =
			(uint32_t)raw.data[at + !big_endian] << 8 | raw.data[at + big_endian];

		if (high && (unit & 0xfc00) == 0xdc00) {
			unit = 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff));
		} else if (high) {
			utf8_write(text, high);
		}
		high = unit >> 10 == 0xd800 >> 10 ? unit : 0;
		if (!high)
			utf8_write(text, unit);
	}
}

struct error *json_file_decode(const char *path, struct output *text)
{
	TRY(file_read(path, LARGEST_FILE, text));

	const uint8_t *start = (const uint8_t *)text->data;

	/* JSON begins in ASCII, so even without a mark a zero byte gives UTF-16 away. */
	if (text->size >= 2 && (start[0] >= 0xfe || !start[0] || !start[1])) {
		AUTO_OUTPUT struct output raw = *text;

		*text = (struct output){ 0 };
		utf16_decode((struct bytes){ start, raw.size }, start[0] == 0xfe || !start[0],
			     text);
	}
	if (text_after(output_string(text), "\xef\xbb\xbf"))
		memmove(text->data, text->data + 3, text->size -= 3);
	return output_flush(text);
}

struct copier {
	struct jansson api;
	struct arena *arena;
};

static struct error *node_copy(struct copier *copier, json_t *from, struct json *to);

/* The recursion is as deep as the file's nesting, which the parser limits. */
static struct error *items_copy(struct copier *copier, json_t *from, struct json *to)
{
	const struct jansson *api = &copier->api;
	void *member = api->json_object_iter(from);
	struct json *items;

	to->kind = json_is_object(from) ? JSON_KIND_OBJECT : JSON_KIND_ARRAY;
	to->count = member ? api->json_object_size(from) : api->json_array_size(from);
	if (!to->count)
		return NULL;
	TRY_ALLOCATE(to->items = items = arena_allocate(copier->arena, to->count, sizeof(*items)));
	for (size_t i = 0; i < to->count; i++) {
		json_t *item =
			member ? api->json_object_iter_value(member) : api->json_array_get(from, i);

		TRY(node_copy(copier, item, &items[i]));
		if (member) {
			items[i].key = arena_text(copier->arena, api->json_object_iter_key(member));
			TRY_ALLOCATE(items[i].key);
			member = api->json_object_iter_next(from, member);
		}
	}
	return NULL;
}

static struct error *node_copy(struct copier *copier, json_t *from, struct json *to)
{
	AUTO_OUTPUT struct output number = { 0 };

	if (json_is_object(from) || json_is_array(from))
		return items_copy(copier, from, to);
	if (json_is_null(from))
		return NULL;
	if (json_is_string(from)) {
		to->text = arena_text(copier->arena, copier->api.json_string_value(from));
	} else if (json_is_boolean(from)) {
		to->text = json_is_true(from) ? "1" : "0";
	} else {
		output_format(&number, "%.17g", copier->api.json_number_value(from));
		TRY(output_flush(&number));
		to->text = arena_text(copier->arena, output_string(&number));
	}
	return to->text ? NULL : error_no_memory();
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

struct error *json_file_parse(const char *path, const struct output *text, enum json_keys keys,
			      struct arena *arena, const struct json **root)
{
	struct copier copier = { .arena = arena };
	json_error_t fault;
	struct json *copy;

	TRY(dynamic_load(&jansson_library, &copier.api));
	TRY_ALLOCATE(*root = copy = arena_new(arena, struct json));

	json_t *parsed = copier.api.json_loadb(
		text->size ? text->data : "", text->size,
		keys == JSON_KEYS_UNIQUE ? JSON_REJECT_DUPLICATES : 0, &fault);

	/* Jansson gives no reason for some of its failures to allocate. */
	if (!parsed && (!fault.text[0] || json_error_code(&fault) == json_error_out_of_memory))
		return error_no_memory();
	if (!parsed)
		return fault_explain(path, &fault);

	struct error *error = node_copy(&copier, parsed, copy);

	copier.api.json_delete(parsed);
	return error;
}

const struct json *json_member(const struct json *object, const char *key)
{
	json_each(member, object) {
		if (member->key && text_equal(member->key, key))
			return member;
	}
	return NULL;
}

const char *json_text(const struct json *object, const char *key)
{
	const struct json *member = json_member(object, key);

	return member ? member->text : NULL;
}
