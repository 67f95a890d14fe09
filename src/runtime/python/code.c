#include "runtime/python/code.h"

#include "base/text.h"
#include "runtime/python/line_table.h"
#include "runtime/python/qualified_name.h"
#include "runtime/python/text.h"

struct code {
	uint64_t address, name, file, line_table;
	uint32_t first_line;
	uint64_t key; /* differs from that of any other code that has been at the address */
};

static uint64_t text_hash(uint64_t seed, const struct python_text *text)
{
	return hash_bytes(seed, text->bytes, strlen(text->bytes));
}

static bool texts_read(struct python_reader *reader, const struct code *code)
{
	if (code->file != reader->file_address || !code->file) {
		if (!python_text_read(reader, code->file, &reader->file))
			return false;
		reader->file_address = code->file;
		reader->file_hash = text_hash(reader->python->seed, &reader->file);
	}
	return python_text_read(reader, code->name, &reader->name);
}

/* Of its size and its start. A module's whole table would be too much to read at each sample. */
static uint64_t line_table_hash(struct python_reader *reader, const struct code *code)
{
	enum { MAX_HASHED = 1024 };
	const struct python_layout *layout = &reader->layout;
	uint64_t size = look_u64(reader->look, code->line_table + layout->bytes_size);
	size_t hashed = MIN(size, MAX_HASHED);

	if (!look_read(reader->look, code->line_table + layout->bytes_data, reader->line_table,
		       hashed))
		return 0;
	return hash_bytes(hash_word(code->key, size), reader->line_table, hashed);
}

/*
 * When code is freed, the next code and its strings often get the very same addresses. So without
 * a version number, only its texts and its line table show that it is still the same function.
 */
static bool code_read(struct python_reader *reader, uint64_t address, struct code *code)
{
	const struct python_layout *layout = &reader->layout;
	uint32_t last = MAX(MAX(layout->code.name, layout->code.file), layout->code.line_table);
	struct python_fields fields;

	last = MAX(MAX(last, layout->object_type),
		   MAX(layout->code.first_line, layout->code.version));
	if (!look_read(reader->look, address, fields.bytes, last + sizeof(uint64_t)) ||
	    field_u64(&fields, layout->object_type) != reader->python->types.code)
		return false;
	*code = (struct code){ address, field_u64(&fields, layout->code.name),
			       field_u64(&fields, layout->code.file),
			       field_u64(&fields, layout->code.line_table),
			       field_u32(&fields, layout->code.first_line) };

	uint32_t version = layout->code.version ? field_u32(&fields, layout->code.version) : 0;
	uint64_t words[] = { address,
			     code->name,
			     code->file,
			     code->line_table,
			     code->first_line,
			     version,
			     look_registry_epoch(reader->look) };

	code->key = hash_bytes(reader->python->seed, words, sizeof(words));
	if (version)
		return true;
	if (!texts_read(reader, code))
		return false;
	code->key = text_hash(hash_word(code->key, reader->file_hash), &reader->name);
	code->key ^= line_table_hash(reader, code);
	return true;
}

static bool function_find(struct python_reader *reader, const struct code *code,
			  struct python_frame *frame)
{
	struct python_cache_entry *entry = python_cache_entry(reader, code->key);

	if (entry->key == code->key) {
		frame->function = entry->value;
		return true;
	}

	struct code named = *code;

	if (reader->layout.minor < 11)
		named.name = python_qualified_name(reader, frame, code->name) ?: code->name;
	if (!texts_read(reader, &named))
		return false;

	/* From 3.13, a frame that checks what __init__ returns stands between it and its caller. */
	bool is_hidden = code->name == code->file && text_equal(reader->name.bytes, "__init__");
	struct language_function function = { LANGUAGE_PYTHON, reader->name.bytes,
					      reader->file.bytes, code->first_line };

	frame->function = is_hidden ? 0 : look_function(reader->look, &function);
	if (!is_hidden && !frame->function)
		return false;
	*entry = (struct python_cache_entry){ code->key, frame->function };
	return true;
}

/* In bytes; negative before the first instruction has run. */
static int64_t bytecode_offset(struct python_reader *reader, const struct python_frame *frame)
{
	const struct python_layout *layout = &reader->layout;
	uint64_t start = frame->code + layout->code.bytecode;

	if (layout->minor < 11)
		return (int64_t)(int32_t)frame->position * (layout->minor == 10 ? 2 : 1);
	/* The array of copies begins with its length. */
	if (frame->bytecode_copy)
		start = look_u64(
			reader->look,
			look_u64(reader->look, frame->code + layout->code.bytecode_copies) +
				sizeof(uint64_t) * (frame->bytecode_copy + UINT64_C(1)));
	return (int64_t)(frame->position - start);
}

static uint32_t line_find(struct python_reader *reader, const struct code *code, int64_t offset)
{
	const struct python_layout *layout = &reader->layout;
	uint64_t key = hash_word(code->key, (uint64_t)offset + 1);
	struct python_cache_entry *entry = python_cache_entry(reader, key);

	if (offset < 0)
		return offset >= -2 ? code->first_line : 0;
	if (entry->key == key)
		return (uint32_t)entry->value;
	if (python_type_of(reader, code->line_table) != reader->python->types.bytes)
		return 0;

	uint64_t size = look_u64(reader->look, code->line_table + layout->bytes_size);

	if (size > sizeof(reader->line_table) ||
	    !look_read(reader->look, code->line_table + layout->bytes_data, reader->line_table,
		       size))
		return 0;

	uint32_t line = python_line_at(layout->minor, (struct bytes){ reader->line_table, size },
				       code->first_line, (uint64_t)offset);

	*entry = (struct python_cache_entry){ key, line };
	return line;
}

bool python_frames_name(struct python_reader *reader)
{
	struct code code = { 0 };

	reader->file_address = 0;
	for (size_t i = 0; i < reader->frame_count; i++) {
		struct python_frame *frame = &reader->frames[i];
		bool is_recursion = i > 0 && frame->code == code.address;

		if ((!is_recursion && !code_read(reader, frame->code, &code)) ||
		    !function_find(reader, &code, frame))
			return false;
		frame->line = line_find(reader, &code, bytecode_offset(reader, frame));
	}
	return true;
}
