/*
 * Source lines and inlined calls from DWARF 2 to 5. It reads the root of every unit once, and the
 * rest of a unit only when an address falls in it. One thread.
 */
#pragma once

#include "object/object.h"
#include "object/search.h"

struct dwarf;

/* NULL if the file, which may be NULL, has none. Both arguments must outlast it. */
struct dwarf *dwarf_open(struct elf *elf, const struct search *search);
/* As object_lines(). */
size_t dwarf_lines(struct dwarf *dwarf, uint64_t address, struct source_line *lines,
		   size_t capacity);
void dwarf_close(struct dwarf *dwarf);
