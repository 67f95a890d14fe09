#include "runtime/python/qualified_name.h"

#include "base/text.h"
#include "runtime/python/text.h"

/* Offsets that 3.9 and 3.10 share. */
enum {
	FRAME_GLOBALS = 48,
	CODE_FLAGS = 36,
	CODE_CONSTANTS = 56,
	TUPLE_SIZE = 16,
	TUPLE_ITEMS = 24,
	TYPE_FLAGS = 168,
	TYPE_DICT = 264,
	DICT_KEYS = 32,
	KEYS_SIZE = 8,
	KEYS_ENTRY_COUNT = 32,
	KEYS_INDICES = 40,
	WRAPPED = 16, /* in a cell, a class method and a static method; a property has three */
};

enum { CO_OPTIMIZED = 1, CO_NESTED = 0x10, IS_HEAP_TYPE = 1 << 9 };
#define IS_TYPE_SUBCLASS (UINT64_C(1) << 31)

/* The program waits while the search runs, once for each function. */
enum { MAX_DEPTH = 8, MAX_VISITS = 4096, MAX_ENTRIES = 32768 };

struct function_layout {
	uint32_t code, qualified_name, closure;
};

struct search {
	struct python_reader *reader;
	struct function_layout function;
	uint64_t code, file;
	uint32_t first_line;
	bool is_nested;
	uint64_t key; /* under which a dict is expected to hold the function; 0 if under any */
	int32_t visits_left, entries_left;
};

static uint64_t object_search(struct search *search, uint64_t object, bool is_named, int depth);

static uint64_t word_at(const struct search *search, uint64_t address)
{
	return look_u64(search->reader->look, address);
}

static uint64_t tuple_size(const struct search *search, uint64_t tuple)
{
	return python_type_of(search->reader, tuple) == search->reader->python->types.tuple ?
		       word_at(search, tuple + TUPLE_SIZE) :
		       0;
}

/* Whether the wanted code could be among the constants of this one. */
static bool may_enclose(const struct search *search, uint64_t code)
{
	struct python_reader *reader = search->reader;

	return python_type_of(reader, code) == reader->python->types.code &&
	       word_at(search, code + reader->layout.code.file) == search->file &&
	       look_u32(reader->look, code + reader->layout.code.first_line) <= search->first_line;
}

/*
 * The compiler adds a function's code to the constants, and then its qualified name, unless an
 * earlier function had that name. So the next string counts only if it ends in the code's own name.
 */
static bool is_name_of_code(const struct search *search, uint64_t string)
{
	struct python_reader *reader = search->reader;
	uint64_t name = word_at(search, search->code + reader->layout.code.name);

	if (!python_text_read(reader, string, &reader->name) ||
	    !python_text_read(reader, name, &reader->file))
		return false;

	const char *last_dot = strrchr(reader->name.bytes, '.');

	return last_dot && strstr(reader->name.bytes, ">.") &&
	       text_equal(last_dot + 1, reader->file.bytes);
}

static uint64_t constants_search(struct search *search, uint64_t code, int depth)
{
	if (depth > MAX_DEPTH || !may_enclose(search, code))
		return 0;

	uint64_t tuple = word_at(search, code + CODE_CONSTANTS), count = tuple_size(search, tuple);
	uint64_t items = tuple + TUPLE_ITEMS, found = 0;

	for (uint64_t i = 0; i < count && !found && search->visits_left-- > 0; i++) {
		uint64_t item = word_at(search, items + 8 * i);

		if (item != search->code) {
			found = constants_search(search, item, depth + 1);
			continue;
		}
		for (uint64_t j = MIN(i + 2, count); j-- > 0 && search->visits_left-- > 0;) {
			if (is_name_of_code(search, word_at(search, items + 8 * j)))
				return word_at(search, items + 8 * j);
		}
	}
	return found;
}

static uint64_t function_search(struct search *search, uint64_t function, int depth)
{
	uint64_t code = word_at(search, function + search->function.code);
	uint64_t closure = word_at(search, function + search->function.closure);
	uint64_t count = closure ? tuple_size(search, closure) : 0, found = 0;

	/* functools.wraps renames a nested function, so its name comes from the constants. */
	if (search->is_nested)
		found = constants_search(search, code, 0);
	else if (code == search->code)
		found = word_at(search, function + search->function.qualified_name);
	/* A decorator's wrapper holds the function in a cell. */
	for (uint64_t i = 0; i < count && !found && search->visits_left > 0; i++)
		found = object_search(search, word_at(search, closure + TUPLE_ITEMS + 8 * i), true,
				      depth + 1);
	return found;
}

/* Modules' and classes' dicts have their values in their entries. */
static uint64_t dict_search(struct search *search, uint64_t dict, int depth)
{
	struct entry {
		uint64_t hash, key, value;
	} entry;
	uint64_t keys = word_at(search, dict + DICT_KEYS), size = word_at(search, keys + KEYS_SIZE);
	uint64_t entries = keys + KEYS_INDICES + size * (size <= 0xff ? 1 : size <= 0xffff ? 2 : 4);
	uint64_t count = word_at(search, keys + KEYS_ENTRY_COUNT), found = 0;

	if (python_type_of(search->reader, dict) != search->reader->python->types.dict)
		return 0;
	/* The entry with the function's name comes first, since each of the others costs a read. */
	for (int wants_named = 1; wants_named >= (search->key && depth > 0); wants_named--) {
		for (uint64_t i = 0; i < count && !found && search->entries_left-- > 0; i++) {
			if (!look_read(search->reader->look, entries + i * sizeof(entry), &entry,
				       sizeof(entry)))
				return 0;
			if ((!search->key || entry.key == search->key) == wants_named)
				found = object_search(search, entry.value, wants_named, depth + 1);
		}
	}
	return found;
}

static uint64_t object_search(struct search *search, uint64_t object, bool is_named, int depth)
{
	const struct python *python = search->reader->python;
	uint64_t found = 0;

	if (search->visits_left-- <= 0 || !object || depth > MAX_DEPTH)
		return 0;

	uint64_t type = python_type_of(search->reader, object);
	int wrapped = type == python->types.property ?
			      3 :
			      type == python->types.cell || type == python->types.class_method ||
				      type == python->types.static_method;

	if (type == python->types.function)
		return is_named ? function_search(search, object, depth) : 0;
	for (int i = 0; i < wrapped && is_named && !found; i++)
		found = object_search(search, word_at(search, object + WRAPPED + 8 * (uint64_t)i),
				      true, depth + 1);
	if (!wrapped && depth <= 2 && word_at(search, type + TYPE_FLAGS) & IS_TYPE_SUBCLASS &&
	    word_at(search, object + TYPE_FLAGS) & IS_HEAP_TYPE)
		return dict_search(search, word_at(search, object + TYPE_DICT), depth);
	return found;
}

uint64_t python_qualified_name(struct python_reader *reader, const struct python_frame *frame,
			       uint64_t name)
{
	static const struct function_layout layouts[] = { { 16, 104, 48 }, { 48, 40, 72 } };
	struct look *look = reader->look;
	uint32_t flags = look_u32(look, frame->code + CODE_FLAGS);
	uint64_t globals = look_u64(look, frame->address + FRAME_GLOBALS), found = 0;
	struct search search = { reader,
				 layouts[reader->layout.minor - PYTHON_MIN_MINOR],
				 frame->code,
				 look_u64(look, frame->code + reader->layout.code.file),
				 look_u32(look, frame->code + reader->layout.code.first_line),
				 flags & CO_NESTED,
				 name,
				 MAX_VISITS,
				 MAX_ENTRIES };

	/* The body of a module or a class is no function. */
	if (!(flags & CO_OPTIMIZED))
		return 0;
	if (!search.is_nested)
		found = dict_search(&search, globals, 0);
	search.key = 0;
	found = found ?: dict_search(&search, globals, 0);
	/* The search has used the file's buffer. */
	reader->file_address = 0;
	return found;
}
