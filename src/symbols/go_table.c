#include "symbols/go_table.h"

#include "base/output.h"
#include "base/text.h"

enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_STACK_POINTER = 2 };
/* The runtime's PCDATA_InlTreeIndex and FUNCDATA_InlTree. */
enum { TABLE_OF_INLINED_CALLS = 2, DATA_OF_INLINED_CALLS = 3 };

struct go_function {
	uint64_t start, end;
	uint32_t name;
	uint32_t frame_sizes, files, lines; /* offsets of tables that give a value by address */
	uint32_t unit, start_line;
	uint32_t calls; /* the offset of the table that gives the innermost inlined call, or 0 */
	uint32_t call_tree; /* the offset of those calls from `function_data` */
	uint8_t flags;
};

struct go_call {
	const char *name;
	uint32_t start_line;
	uint64_t address; /* of an instruction whose line is that of the call */
};

/* The fields of the runtime's description of the module, from the lowest address of code on. */
struct go_module {
	uint64_t fields[28];
};

static struct cursor cursor_from(struct cursor cursor, uint64_t offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

static uint64_t read_pointer(const struct go_table *table, struct cursor *cursor)
{
	return table->pointer_size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* Since 1.18, the index has 32-bit offsets where it had pointers. */
static uint64_t read_field(const struct go_table *table, struct cursor *cursor)
{
	return table->version >= 18 ? cursor_u32(cursor) : read_pointer(table, cursor);
}

static struct cursor index_row(const struct go_table *table, uint64_t index)
{
	return cursor_from(table->index,
			   index * 2 * (table->version >= 18 ? 4 : table->pointer_size));
}

static uint64_t function_start(const struct go_table *table, uint64_t index)
{
	struct cursor row = index_row(table, index);

	return table->text_start + read_field(table, &row);
}

static uint8_t version_of(uint32_t magic)
{
	switch (magic) {
	case 0xfffffffa:
		return 16;
	case 0xfffffff0:
		return 18;
	case 0xfffffff1:
		return 20;
	default:
		return 0;
	}
}

static bool read_header(struct go_table *table, struct cursor whole)
{
	struct cursor header = whole;

	*table = (struct go_table){ .version = version_of(cursor_u32(&header)) };
	if (table->version == 0 || cursor_u16(&header) != 0)
		return false;
	table->instruction_size = cursor_u8(&header);
	table->pointer_size = cursor_u8(&header);

	uint64_t count = read_pointer(table, &header);

	read_pointer(table, &header); /* the number of files */
	table->text_start = table->version >= 18 ? read_pointer(table, &header) : 0;
	table->names = cursor_from(whole, read_pointer(table, &header));
	table->unit_files = cursor_from(whole, read_pointer(table, &header));
	table->file_names = cursor_from(whole, read_pointer(table, &header));
	table->values = cursor_from(whole, read_pointer(table, &header));
	table->index = table->functions = cursor_from(whole, read_pointer(table, &header));
	if ((table->pointer_size != 4 && table->pointer_size != 8) || count >= NO_ID ||
	    index_row(table, count).failed)
		return false;
	table->function_count = (uint32_t)count;
	return count > 0;
}

bool go_table_is_section(const struct elf_section *section)
{
	return section->reader.size > 0 && (text_equal(section->name, ".gopclntab") ||
					    text_equal(section->name, ".data.rel.ro.gopclntab"));
}

static struct elf_section *go_table_section(struct elf *elf)
{
	vector_each(section, &elf->sections)
		if (go_table_is_section(section))
			return section;
	return NULL;
}

/* An external linker merges the table into the other relocated data. Gives its address, or 0. */
static uint64_t find_header(struct go_table *table, struct elf *elf)
{
	struct elf_section *section = go_table_section(elf);

	if (section)
		return read_header(table, elf_cursor(section)) ? section->address : 0;
	if (!elf_section(elf, ".go.buildinfo"))
		return 0;
	section = elf_section(elf, ".data.rel.ro");
	for (struct cursor rest = elf_cursor(section); cursor_left(&rest) > 0; cursor_u32(&rest))
		if (read_header(table, rest))
			return section->address + section->reader.size - cursor_left(&rest);
	return 0;
}

/* Some linkers leave a pointer 0 in the file, and give its value only in its relocation. */
static void apply_relocations(struct elf *elf, uint64_t address, struct output *copy)
{
	struct cursor rest = elf_cursor(elf_section_of_type(elf, SHT_RELA));

	while (elf->is_64 && !elf->swapped && cursor_left(&rest) > 0) {
		uint64_t at = cursor_u64(&rest) - address, info = cursor_u64(&rest);
		uint64_t addend = cursor_u64(&rest);

		if (ELF64_R_SYM(info) == 0 && at < copy->size && copy->size - at >= sizeof(addend))
			memcpy(copy->data + at, &addend, sizeof(addend));
	}
}

/* The module is known by its first two fields, which point to the header and to the names. */
static bool find_module(const struct go_table *table, struct elf_section *section, uint64_t header,
			struct go_module *module)
{
	enum { FIELDS_BEFORE_LOWEST_ADDRESS = 18 };
	struct bytes bytes = section_whole(elf_reader(section));
	AUTO_OUTPUT struct output copy = { 0 };

	if (!bytes.data)
		return false;
	output_bytes(&copy, bytes.data, bytes.size);
	apply_relocations(table->elf, section->address, &copy);

	struct cursor rest = cursor_over(copy.data, copy.size);

	for (rest.swapped = table->elf->swapped; cursor_left(&rest) > 0;) {
		if (read_pointer(table, &rest) != header)
			continue;

		struct cursor fields = rest;

		if (elf_loaded_at(table->elf, read_pointer(table, &fields), 1).failed)
			continue;
		cursor_take_array(&fields, FIELDS_BEFORE_LOWEST_ADDRESS, table->pointer_size);
		for (size_t i = 0; i < COUNT_OF(module->fields); i++)
			module->fields[i] = read_pointer(table, &fields);
		return true;
	}
	return false;
}

/* A function's record ends with the offsets of its further tables, and then those of its data. */
static void read_call_offsets(struct cursor fields, uint32_t table_count,
			      struct go_function *function)
{
	cursor_u8(&fields); /* padding */

	uint8_t data_count = cursor_u8(&fields);
	struct cursor calls = cursor_from(fields, TABLE_OF_INLINED_CALLS * sizeof(uint32_t));
	struct cursor tree =
		cursor_from(fields, ((uint64_t)table_count + DATA_OF_INLINED_CALLS) * 4);

	function->call_tree = cursor_u32(&tree);
	if (table_count > TABLE_OF_INLINED_CALLS && data_count > DATA_OF_INLINED_CALLS &&
	    !tree.failed && function->call_tree != UINT32_MAX)
		function->calls = cursor_u32(&calls);
}

static bool read_function(const struct go_table *table, uint32_t index,
			  struct go_function *function)
{
	struct cursor row = index_row(table, index);

	function->start = table->text_start + read_field(table, &row);

	struct cursor fields = cursor_from(table->functions, read_field(table, &row));

	function->end = table->text_start + read_field(table, &row);
	read_field(table, &fields); /* the start, again */
	function->name = cursor_u32(&fields);
	cursor_take(&fields, 8); /* the size of the arguments, and where deferred calls return */
	function->frame_sizes = cursor_u32(&fields);
	function->files = cursor_u32(&fields);
	function->lines = cursor_u32(&fields);

	uint32_t table_count = cursor_u32(&fields);

	function->unit = cursor_u32(&fields);
	function->start_line = table->version >= 20 ? cursor_u32(&fields) : 0;
	cursor_u8(&fields); /* its kind */
	function->flags = cursor_u8(&fields);
	function->calls = 0;
	if (table->version >= 18)
		read_call_offsets(fields, table_count, function);
	return !row.failed && !fields.failed && function->start < function->end;
}

static bool find_function(const struct go_table *table, uint64_t address,
			  struct go_function *function)
{
	uint32_t low = 0, high = table->function_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (function_start(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low > 0 && read_function(table, low - 1, function) && address < function->end;
}

/* A table is pairs of a change of value, in zigzag form, and how much code has that value. */
static bool find_value(const struct go_table *table, const struct go_function *function,
		       uint32_t offset, uint64_t address, uint32_t *value)
{
	struct cursor pairs = cursor_from(table->values, offset);
	uint64_t end = function->start;

	for (*value = UINT32_MAX; offset != 0 && !pairs.failed;) {
		uint32_t change = (uint32_t)cursor_uleb(&pairs);

		if (change == 0 && end != function->start)
			break;
		*value += change & 1 ? ~(change >> 1) : change >> 1;
		end += cursor_uleb(&pairs) * table->instruction_size;
		if (address < end)
			return !pairs.failed;
	}
	return false;
}

static const char *text_at(struct cursor strings, uint64_t offset)
{
	cursor_take(&strings, offset);

	const char *text = cursor_text(&strings);

	return *text ? text : NULL;
}

static struct symbol symbol_of(const struct go_table *table, const struct go_function *function)
{
	const char *name = function ? text_at(table->names, function->name) : NULL;

	return name ? (struct symbol){ name, function->start, function->end - function->start } :
		      (struct symbol){ .gap = NAME_NO_SYMBOL };
}

struct symbol go_table_symbol(const struct go_table *table, uint64_t address)
{
	struct go_function function;

	return symbol_of(table, find_function(table, address, &function) ? &function : NULL);
}

struct symbol go_table_function(const struct go_table *table, uint32_t index)
{
	struct go_function function;

	return symbol_of(table, read_function(table, index, &function) ? &function : NULL);
}

/* False unless the entry's name starts a string, and its call is in the function. */
static bool read_call(const struct go_table *table, const struct go_function *function,
		      uint32_t index, struct go_call *call)
{
	uint64_t size = table->version >= 20 ? 16 : 20;
	struct cursor fields = elf_loaded_at(
		table->elf, table->function_data + function->call_tree + index * size, size);

	cursor_take(&fields, table->version >= 20 ? 4 : 12);

	uint32_t name = cursor_u32(&fields);

	call->name = text_at(table->names, name);
	call->address = function->start + cursor_u32(&fields);
	call->start_line = table->version >= 20 ? cursor_u32(&fields) : 0;
	return !fields.failed && call->name && (name == 0 || call->name[-1] == '\0') &&
	       call->address < function->end;
}

/* The first call of a tree is made by the function itself, so none is inlined at its address. */
static bool call_trees_fit(const struct go_table *table)
{
	enum { TRIALS = 64 };
	struct go_function function;
	struct go_call call;
	unsigned tried = 0, named_first = 0;

	for (uint32_t i = 0, outer; i < table->function_count && tried < TRIALS; i++) {
		if (!read_function(table, i, &function) || !function.calls)
			continue;
		if (!read_call(table, &function, 0, &call) ||
		    (find_value(table, &function, function.calls, call.address, &outer) &&
		     outer != UINT32_MAX))
			return false;
		tried++;
		named_first += call.name == (const char *)table->names.at;
	}
	return named_first < tried; /* zeros would pass for calls of the first name */
}

/* Releases with one format of table keep this pointer in different fields, so each is tried. */
static void find_function_data(struct go_table *table, const struct go_module *module)
{
	enum { EARLIEST_FIELD = 18 };

	for (size_t i = EARLIEST_FIELD; i < COUNT_OF(module->fields); i++) {
		table->function_data = module->fields[i];
		if (call_trees_fit(table))
			return;
	}
	table->function_data = 0;
}

void go_table_open(struct go_table *table, struct elf *elf)
{
	static const char *const homes[] = { ".go.module", ".noptrdata" };
	uint64_t header = find_header(table, elf);
	bool is_relative = header && table->version >= 18, has_module = false;
	struct go_module module;

	table->elf = elf;
	for (size_t i = 0; is_relative && !has_module && i < COUNT_OF(homes); i++)
		has_module = find_module(table, elf_section(elf, homes[i]), header, &module);
	/* The header may leave out where Go's code starts. */
	if (has_module && !table->text_start)
		table->text_start = module.fields[0] - function_start(table, 0);
	if (!header || (is_relative && !table->text_start))
		*table = (struct go_table){ 0 };
	else if (has_module)
		find_function_data(table, &module);
}

static bool read_line(const struct go_table *table, const struct go_function *function,
		      uint64_t address, struct source_line *line)
{
	uint32_t file;

	*line = (struct source_line){ .start_line = function->start_line };
	if (!find_value(table, function, function->files, address, &file) ||
	    !find_value(table, function, function->lines, address, &line->line))
		return false;

	struct cursor entry = cursor_from(table->unit_files, ((uint64_t)function->unit + file) * 4);

	line->file = text_at(table->file_names, cursor_u32(&entry));
	return line->file && !entry.failed;
}

/* If there is no room for all the calls, the innermost are left out. */
size_t go_table_lines(const struct go_table *table, uint64_t address, struct source_line *lines,
		      size_t capacity)
{
	struct go_function function;
	struct go_call call;
	size_t count = 0;

	if (capacity == 0 || !find_function(table, address, &function))
		return 0;
	for (uint32_t index, inner = UINT32_MAX;; inner = index, address = call.address) {
		if (count == capacity)
			memmove(lines, lines + 1, --count * sizeof(*lines));

		struct source_line *line = &lines[count++];

		if (!read_line(table, &function, address, line))
			return 0;
		if (!find_value(table, &function, function.calls, address, &index) ||
		    index == UINT32_MAX)
			return count;
		/* A call comes after the one that it is inside. No line is better than another's.
		 */
		if (index >= inner || !table->function_data ||
		    !read_call(table, &function, index, &call))
			return 0;
		line->function = call.name;
		line->start_line = call.start_line;
	}
}

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
	struct go_function function;

	if (!find_function(table, address, &function) ||
	    !find_value(table, &function, function.frame_sizes, address, &frame->size))
		return false;

	/* Before Go 1.17 there are no flags. */
	const char *name = text_at(table->names, function.name);

	frame->is_top =
		(function.flags & FLAG_TOP_FRAME) || (name && text_equal(name, "runtime.goexit"));
	frame->switches_stack = function.flags & FLAG_WRITES_STACK_POINTER;
	return frame->size <= INT32_MAX;
}
