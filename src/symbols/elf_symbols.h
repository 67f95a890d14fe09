/* The symbols of one build, gathered from all of its tables. All zeros is empty. One thread. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/ranges.h"
#include "symbols/symbol.h"

struct elf_symbol {
	uint64_t address, size;
	uint32_t name; /* an offset in the table's strings */
	uint16_t section;
	uint8_t type, binding;
};

/* One .symtab or .dynsym. */
struct symbol_table {
	struct elf *elf;
	struct section_reader *entries, *strings;
	uint32_t count;
	uint32_t first; /* the number of its first symbol in a struct elf_symbols */
};

/* `section` may be NULL, which gives an empty table. */
struct symbol_table symbol_table_of(struct elf *elf, struct elf_section *section);
/* All zeros if there is no such symbol. */
struct elf_symbol symbol_table_get(const struct symbol_table *table, uint64_t index);
/* NULL if it has none. */
const char *symbol_table_name(const struct symbol_table *table, const struct elf_symbol *symbol);

struct elf_symbols {
	VECTOR(struct symbol_table) tables;
	struct ranges ranges; /* of symbol numbers */
	bool has_local_functions;
};

/* The file must outlast the symbols. */
MUST_CHECK struct error *elf_symbols_add(struct elf_symbols *symbols, struct elf *elf,
					 uint32_t section_type);
/* After the last table. The binary's unwind tables bound the symbols that have no size. */
MUST_CHECK struct error *elf_symbols_index(struct elf_symbols *symbols, struct elf *binary);
/* Its `start` is an address. */
struct symbol elf_symbols_find(const struct elf_symbols *symbols, uint64_t address);
/* The name of the indirect function whose resolver is at the address, or NULL. */
const char *elf_symbols_find_indirect(const struct elf_symbols *symbols, uint64_t address);
/* The symbol behind one of the ranges, and its name or NULL. */
const char *elf_symbols_get(const struct elf_symbols *symbols, const struct range *range,
			    struct elf_symbol *symbol);
void elf_symbols_free(struct elf_symbols *symbols);

/* What .eh_frame_hdr says of the functions around an address. */
struct unwind_bounds {
	uint64_t size; /* of the one that starts exactly there, or 0 */
	uint64_t next; /* where the next one starts, or UINT64_MAX */
};

struct unwind_bounds elf_unwind_bounds(struct elf *elf, uint64_t address);
