/*
 * The table by which Go's runtime walks its own stacks, from Go 1.2 on. It survives stripping, and
 * has every function's name, lines and frame sizes. It only points into the file's contents.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbol.h"

/* All zeros is the table of a file that is not Go. */
struct go_table {
	uint32_t function_count;
	uint8_t version; /* the first minor release with this layout: 2, 16, 18 or 20 */
	uint8_t instruction_size, pointer_size;
	uint64_t text_start;
	struct cursor names, unit_files, file_names, values, index, functions;
	struct elf *elf;
	uint64_t function_data; /* the address that offsets of inline trees count from, or 0 */
};

/* The table may have a section of its own. */
bool go_table_is_section(const struct elf_section *section);
void go_table_open(struct go_table *table, struct elf *elf);

/* Their `start` is an address. */
struct symbol go_table_symbol(const struct go_table *table, uint64_t address);
struct symbol go_table_function(const struct go_table *table, uint32_t index);
size_t go_table_lines(const struct go_table *table, uint64_t address, struct source_line *lines,
		      size_t capacity);
bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame);
