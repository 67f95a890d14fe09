#include "symbols/elf_symbols.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "unwind/code.h"

static size_t entry_size(const struct elf *elf)
{
	return elf->is_64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct symbol_table symbol_table_of(struct elf *elf, struct elf_section *section)
{
	if (!section)
		return (struct symbol_table){ .elf = elf };
	return (struct symbol_table){
		.elf = elf,
		.entries = &section->reader,
		.strings = elf_reader(elf_section_at(elf, section->link)),
		.count = (uint32_t)MIN(section->reader.size / entry_size(elf), INT32_MAX / 4),
	};
}

static inline struct elf_symbol symbol_read(const struct elf *elf, struct cursor *cursor)
{
	struct elf_symbol symbol = { .name = cursor_u32(cursor) };

	if (!elf->is_64) {
		symbol.address = cursor_u32(cursor);
		symbol.size = cursor_u32(cursor);
	}

	uint8_t info = cursor_u8(cursor);

	cursor_u8(cursor); /* the visibility */
	symbol.section = cursor_u16(cursor);
	if (elf->is_64) {
		symbol.address = cursor_u64(cursor);
		symbol.size = cursor_u64(cursor);
	}
	symbol.type = ELF64_ST_TYPE(info);
	symbol.binding = ELF64_ST_BIND(info);
	if (elf->machine == EM_ARM && symbol.type == STT_FUNC)
		symbol.address &= ~UINT64_C(1); /* the mark of Thumb code */
	return symbol;
}

struct elf_symbol symbol_table_get(const struct symbol_table *table, uint64_t index)
{
	if (index >= table->count)
		return (struct elf_symbol){ 0 };

	size_t size = entry_size(table->elf);
	struct cursor cursor = section_cursor(table->entries, index * size, size);

	return symbol_read(table->elf, &cursor);
}

const char *symbol_table_name(const struct symbol_table *table, const struct elf_symbol *symbol)
{
	const char *name = section_text(table->strings, symbol->name);

	return name && *name ? name : NULL;
}

static bool symbol_is_wanted(const struct symbol_table *table, const struct elf_symbol *symbol)
{
	const struct elf_section *section = elf_section_at(table->elf, symbol->section);

	if (table->elf->sections_are_inferred)
		return symbol->section != SHN_UNDEF && symbol->type == STT_FUNC;
	if (!section || !(section->flags & SHF_ALLOC) || symbol->name == 0 ||
	    symbol->address - section->address >= section->size)
		return false;
	if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
		return true;
	if (symbol->type == STT_OBJECT)
		return symbol->size > 0;
	if (symbol->type != STT_NOTYPE || !(section->flags & SHF_EXECINSTR))
		return false;

	/* "$x" and "$d" only tell code from data on Arm and RISC-V; ".L" is an assembler's own. */
	const char *name = symbol_table_name(table, symbol);

	return name && name[0] != '$' && !(name[0] == '.' && name[1] == 'L');
}

struct error *elf_symbols_add(struct elf_symbols *symbols, struct elf *elf, uint32_t section_type)
{
	struct symbol_table table = symbol_table_of(elf, elf_section_of_type(elf, section_type));
	struct cursor cursor = section_cursor(table.entries, 0, UINT64_MAX);

	if (cursor.failed)
		return NULL;
	vector_each(earlier, &symbols->tables)
		table.first += earlier->count;
	TRY(vector_push(&symbols->tables, table));
	TRY(vector_reserve(&symbols->ranges.list, symbols->ranges.list.count + table.count));
	for (uint32_t i = 0; i < table.count; i++) {
		struct elf_symbol symbol = symbol_read(elf, &cursor);

		if (!symbol_is_wanted(&table, &symbol))
			continue;
		symbols->has_local_functions |=
			symbol.binding == STB_LOCAL && symbol.type != STT_OBJECT;
		TRY(ranges_add(&symbols->ranges, symbol.address, symbol.size, table.first + i));
	}
	return NULL;
}

static const struct symbol_table *table_of(const struct elf_symbols *symbols, uint32_t number)
{
	const struct symbol_table *table = vector_last(&symbols->tables);

	while (table->first > number)
		table--;
	return table;
}

const char *elf_symbols_get(const struct elf_symbols *symbols, const struct range *range,
			    struct elf_symbol *symbol)
{
	const struct symbol_table *table = table_of(symbols, range->value);

	*symbol = symbol_table_get(table, range->value - table->first);
	return symbol_table_name(table, symbol);
}

/* A signed 32-bit field of .eh_frame_hdr, which counts from the start of that section. */
static uint64_t unwind_field(struct elf_section *header, uint64_t offset)
{
	struct cursor cursor = section_cursor(&header->reader, offset, sizeof(uint32_t));

	return header->address + (uint64_t)(int32_t)cursor_u32(&cursor);
}

struct unwind_bounds elf_unwind_bounds(struct elf *elf, uint64_t address)
{
	/* Every linker writes version 1 with these encodings, and then rows of (start, FDE). */
	static const uint8_t usual[] = { 1, 0x1b, 0x03, 0x3b };
	enum { FIRST_ROW = 12, ROW_SIZE = 8, FDE_SIZE_AT = 12 };
	struct elf_section *header = elf_section(elf, ".eh_frame_hdr");
	struct elf_section *frames = elf_section(elf, ".eh_frame");
	struct bytes start = section_range(elf_reader(header), 0, FIRST_ROW);
	struct unwind_bounds bounds = { .next = UINT64_MAX };

	if (!frames || !start.data || memcmp(start.data, usual, sizeof(usual)) != 0)
		return bounds;
	for (uint64_t low = 0, high = (header->reader.size - FIRST_ROW) / ROW_SIZE; low < high;) {
		uint64_t middle = low + (high - low) / 2, row = FIRST_ROW + middle * ROW_SIZE;
		uint64_t function = unwind_field(header, row);

		if (function > address) {
			bounds.next = function;
			high = middle;
			continue;
		}
		low = middle + 1;
		if (function == address) {
			uint64_t fde = unwind_field(header, row + 4) - frames->address;
			struct cursor size = section_cursor(&frames->reader, fde + FDE_SIZE_AT, 4);

			bounds.size = cursor_u32(&size);
		}
	}
	return bounds;
}

static uint64_t size_by_code(struct elf *binary, uint64_t address)
{
	enum { MAX_SIZE = 4096 };
	const struct unwind_arch *arch = unwind_arch_of_elf(binary->machine);
	struct cursor code = elf_loaded_at(binary, address, MAX_SIZE);

	return arch && !code.failed ?
		       code_leaf_size(arch, (struct bytes){ code.at, cursor_left(&code) }) :
		       0;
}

/*
 * A symbol with no size runs up to whatever comes next, but only in a full table: a stripped file
 * has functions after it that no symbol tells of, so there the code itself must show its end.
 */
static uint64_t sizeless_end(const struct elf_symbols *symbols, const struct range *range,
			     struct elf *binary)
{
	struct unwind_bounds bounds = elf_unwind_bounds(binary, range->start);
	const struct symbol_table *table = table_of(symbols, range->value);
	struct elf_symbol symbol = symbol_table_get(table, range->value - table->first);
	const struct elf_section *section = elf_section_at(table->elf, symbol.section);

	if (bounds.size > 0)
		return range->start + bounds.size;
	if (!section || !symbols->has_local_functions)
		return range->start +
		       MAX(symbol.type == STT_FUNC ? size_by_code(binary, range->start) : 0, 1);
	return MIN(bounds.next, section->address + section->size);
}

struct error *elf_symbols_index(struct elf_symbols *symbols, struct elf *binary)
{
	TRY(ranges_sort(&symbols->ranges));

	struct range *items = symbols->ranges.list.items;
	size_t count = symbols->ranges.list.count;
	uint64_t covered = 0;

	for (size_t first = 0, next = 0; first < count; first = next) {
		for (; next < count && items[next].start == items[first].start; next++)
			covered = MAX(covered, items[next].end);
		/* A label inside a function that has a size stays empty, and is never found. */
		if (covered > items[first].start)
			continue;

		uint64_t end = sizeless_end(symbols, &items[first], binary);

		for (size_t i = first; i < next; i++)
			items[i].end = next < count ? MIN(end, items[next].start) : end;
	}
	return ranges_index(&symbols->ranges);
}

/* How well a symbol stands for its aliases. Each field counts only if those before it tie. */
struct merit {
	bool is_typed, is_strong, is_global;
	size_t underscores, length;
};

static struct merit merit_of(const struct elf_symbol *symbol, const char *name)
{
	AUTO_OUTPUT struct output shown = { 0 };

	demangle(name, &shown);
	return (struct merit){ .is_typed = symbol->type != STT_NOTYPE,
			       .is_strong = symbol->binding != STB_WEAK,
			       .is_global = symbol->binding == STB_GLOBAL,
			       .underscores = strspn(output_string(&shown), "_"),
			       .length = shown.size };
}

static bool merit_exceeds(struct merit a, struct merit b)
{
	if (a.is_typed != b.is_typed)
		return a.is_typed;
	if (a.is_strong != b.is_strong)
		return a.is_strong;
	if (a.is_global != b.is_global)
		return a.is_global;
	if (a.underscores != b.underscores)
		return a.underscores < b.underscores;
	return a.length > b.length;
}

/* The best of the innermost symbols at the address; of those that tie, the first in the file. */
static struct symbol choose_alias(const struct elf_symbols *symbols, uint64_t address,
				  bool only_indirect)
{
	struct symbol found = { .gap = NAME_NO_SYMBOL };
	struct elf_symbol best = { 0 }, symbol;

	ranges_each_at(range, &symbols->ranges, address) {
		if (found.name && range->start != found.start)
			break;

		const char *name = elf_symbols_get(symbols, range, &symbol);

		if (!name || (only_indirect && symbol.type != STT_GNU_IFUNC))
			continue;
		if (found.name && !text_equal(found.name, name) &&
		    merit_exceeds(merit_of(&best, found.name), merit_of(&symbol, name)))
			continue;
		found = (struct symbol){ name, range->start, range->end - range->start };
		best = symbol;
	}
	return found;
}

struct symbol elf_symbols_find(const struct elf_symbols *symbols, uint64_t address)
{
	return choose_alias(symbols, address, false);
}

const char *elf_symbols_find_indirect(const struct elf_symbols *symbols, uint64_t address)
{
	return choose_alias(symbols, address, true).name;
}

void elf_symbols_free(struct elf_symbols *symbols)
{
	vector_free(&symbols->tables);
	ranges_free(&symbols->ranges);
}
