/*
 * Source lines and inlined calls from DWARF 2 to 5. It reads the root of every unit once, and the
 * rest of a unit only when an address falls in it. One thread.
 */
#pragma once

#include "symbols/dwarf/definitions.h"
#include "symbols/dwarf/parameters.h"
#include "symbols/locate/debug_search.h"
#include "symbols/symbol.h"

struct dwarf;

/* NULL if the file, which may be NULL, has none. Both arguments must outlast it. */
struct dwarf *dwarf_open(struct elf *elf, const struct debug_search *search);
/* As object_lines(). */
size_t dwarf_lines(struct dwarf *dwarf, uint64_t address, struct source_line *lines,
		   size_t capacity);
/* A .debug_info up to this size takes only some milliseconds to read whole. */
enum { DWARF_SMALL_SIZE = 2 * 1024 * 1024 };
/* The functions of the whole file if it is small, and otherwise those of the address's unit. */
struct definitions *dwarf_definitions(struct dwarf *dwarf, uint64_t address);
/* As unit_parameters(), for the C or C++ function at the address. */
MUST_CHECK struct error *dwarf_parameters(struct dwarf *dwarf, uint64_t address,
					  struct parameters *parameters, bool *found);

struct address_list {
	VECTOR(uint64_t) addresses;
};

/*
 * Adds where the line's first statement begins, in each function and each inlined copy of it.
 * `file` is the end of a source file's path.
 */
MUST_CHECK struct error *dwarf_line_addresses(struct dwarf *dwarf, const char *file, uint32_t line,
					      struct address_list *list);
size_t dwarf_unit_count(const struct dwarf *dwarf);
bool dwarf_covers(const struct dwarf *dwarf, uint64_t address);
void dwarf_close(struct dwarf *dwarf);
