#include "symbols/simpleperf.h"

#include "base/protobuf.h"

enum file_kind { FILE_KERNEL, FILE_MODULE, FILE_ELF, FILE_DEX };

/* The numbers of the fields in simpleperf's protocol buffers. */
enum { FILE_PATH = 1, FILE_KIND, FILE_CODE_ADDRESS, FILE_SYMBOL, FILE_OF_ELF = 6, FILE_OF_MODULE };
enum { SYMBOL_ADDRESS = 1, SYMBOL_SIZE, SYMBOL_NAME };
enum { PLACE_CODE_OFFSET = 1 };

/* One file while it is read. */
struct entry {
	struct cursor path;
	struct simpleperf_file file;
	struct arena *arena;
};

static struct error *entry_add(struct entry *entry, uint64_t address, uint64_t size,
			       const char *name)
{
	struct simpleperf_file *file = &entry->file;

	if (!*name)
		return NULL;
	TRY(vector_push(&file->names, name));
	return ranges_add(&file->ranges, address, size, (uint32_t)file->names.count - 1);
}

static struct error *entry_add_message(struct entry *entry, struct cursor symbol)
{
	struct cursor name = protobuf_find(symbol, SYMBOL_NAME).bytes;
	const char *text = arena_text_span(entry->arena, (const char *)name.at, cursor_left(&name));

	TRY_ALLOCATE(text);
	return entry_add(entry, protobuf_find(symbol, SYMBOL_ADDRESS).value,
			 protobuf_find(symbol, SYMBOL_SIZE).value, text);
}

static struct error *entry_read_message(struct entry *entry, struct cursor *message)
{
	struct simpleperf_file *file = &entry->file;

	for (struct protobuf_field field; protobuf_next(message, &field);) {
		if (field.number == FILE_PATH) {
			entry->path = field.bytes;
		} else if (field.number == FILE_KIND) {
			file->kind = (uint32_t)field.value;
		} else if (field.number == FILE_CODE_ADDRESS) {
			file->code_address = field.value;
		} else if (field.number == FILE_SYMBOL) {
			TRY(entry_add_message(entry, field.bytes));
		} else if (field.number == FILE_OF_ELF || field.number == FILE_OF_MODULE) {
			file->code_offset = protobuf_find(field.bytes, PLACE_CODE_OFFSET).value;
			file->has_code_offset = file->code_offset != UINT64_MAX;
		}
	}
	return NULL;
}

static struct error *entry_read_plain(struct entry *entry, struct cursor *fields)
{
	struct simpleperf_file *file = &entry->file;
	const char *path = cursor_text(fields);

	entry->path = cursor_over(path, strlen(path));
	file->kind = cursor_u32(fields);
	file->code_address = cursor_u64(fields);
	for (uint32_t left = cursor_u32(fields); left && !fields->failed; left--) {
		uint64_t address = cursor_u64(fields);
		uint32_t size = cursor_u32(fields);

		TRY(entry_add(entry, address, size, cursor_text(fields)));
	}
	if (file->kind != FILE_DEX && cursor_left(fields)) {
		file->code_offset = cursor_u64(fields);
		file->has_code_offset = file->code_offset != UINT64_MAX;
	}
	return NULL;
}

static void file_free(struct simpleperf_file *file)
{
	ranges_free(&file->ranges);
	vector_free(&file->names);
}

static void entry_free(struct entry *entry)
{
	file_free(&entry->file);
}

static struct error *symbols_take(struct simpleperf_symbols *symbols, struct entry *entry)
{
	uint32_t path;

	TRY(ranges_index(&entry->file.ranges));
	TRY(interner_add(&symbols->paths, entry->path.at, cursor_left(&entry->path), &path));
	TRY(vector_extend(&symbols->files, (size_t)path + 1));
	file_free(&symbols->files.items[path]);
	symbols->files.items[path] = entry->file;
	entry->file = (struct simpleperf_file){ 0 };
	return NULL;
}

/* In both of its sections, each file's entry follows its size. */
static struct error *section_read(struct simpleperf_symbols *symbols, struct bytes bytes,
				  struct error *(*read_entry)(struct entry *, struct cursor *))
{
	for (struct cursor section = cursor_over(bytes.data, bytes.size); cursor_left(&section);) {
		CLEANUP(entry_free) struct entry entry = { .arena = &symbols->arena };
		struct cursor fields = cursor_part(&section, cursor_u32(&section));

		TRY(read_entry(&entry, &fields));
		if (!fields.failed && cursor_left(&entry.path) && entry.file.names.count)
			TRY(symbols_take(symbols, &entry));
	}
	return NULL;
}

struct error *simpleperf_symbols_read(const struct object_options *options,
				      struct simpleperf_symbols *symbols)
{
	TRY(section_read(symbols, options->simpleperf_files, entry_read_plain));
	return section_read(symbols, options->simpleperf_messages, entry_read_message);
}

const struct simpleperf_file *simpleperf_symbols_of(const struct simpleperf_symbols *symbols,
						    const char *path)
{
	uint32_t index = interner_find(&symbols->paths, path, strlen(path));

	return index < symbols->files.count ? &symbols->files.items[index] : NULL;
}

/* From an offset to the address that the symbols have. Old files map the code from its start. */
static uint64_t file_shift(const struct simpleperf_file *file, const struct object_mapping *mapping)
{
	if (file->kind == FILE_ELF)
		return file->code_address -
		       (file->has_code_offset ? file->code_offset : mapping->offset);
	if (file->kind == FILE_MODULE && file->has_code_offset && file->code_address)
		return file->code_address - file->code_offset - mapping->start;
	return 0;
}

struct symbol simpleperf_symbol(const struct simpleperf_file *file,
				const struct object_mapping *mapping, uint64_t offset)
{
	uint64_t shift = file_shift(file, mapping);
	const struct range *range = ranges_find(&file->ranges, offset + shift);

	if (!range)
		return (struct symbol){ .gap = NAME_NO_SYMBOL };
	return (struct symbol){ file->names.items[range->value], range->start - shift,
				range->end - range->start };
}

void simpleperf_symbols_free(struct simpleperf_symbols *symbols)
{
	vector_each(file, &symbols->files)
		file_free(file);
	vector_free(&symbols->files);
	interner_free(&symbols->paths);
	arena_free(&symbols->arena);
}
