#include "object/dwarf/dwarf.h"

struct dwarf *dwarf_open(UNUSED struct elf *elf, UNUSED const struct search *search)
{
	return NULL;
}

size_t dwarf_lines(UNUSED struct dwarf *dwarf, UNUSED uint64_t address,
		   UNUSED struct source_line *lines, UNUSED size_t capacity)
{
	return 0;
}

void dwarf_close(UNUSED struct dwarf *dwarf)
{
}
