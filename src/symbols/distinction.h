/*
 * What a name needs beyond its symbol to stand for one piece of code: its parameters, or the names
 * of the functions that were folded with it. It depends on the binary alone, never on what was
 * sampled. Answers are remembered. One thread.
 */
#pragma once

#include "base/arena.h"
#include "symbols/dwarf/dwarf.h"
#include "symbols/elf_symbols.h"

/* Start with the first three set, and the rest 0. */
struct distinctions {
	struct elf *elf;
	const struct elf_symbols *symbols;
	/* The binary's DWARF if that is at hand and quick to read whole (DWARF_SMALL_SIZE); or
	 * NULL. */
	struct dwarf *(*small_dwarf)(struct distinctions *distinctions);

	struct overloads overloads, imports;
	bool has_overloads, is_coverage_known, is_covered;
	struct id_map overloaded_by_name, folded_by_start;
	VECTOR(const char *) folded;
	struct arena arena;
};

/* Sets `is_overloaded` and `folded`. The symbol's `start` is an address. */
void distinctions_of_symbol(struct distinctions *distinctions, struct symbol *symbol);
/* For a mangled function that is inlined at the address. */
bool distinctions_of_inlined(struct distinctions *distinctions, const char *name,
			     struct dwarf *dwarf, uint64_t address);
/* For when the symbols have changed. What was handed out stays valid. */
void distinctions_forget(struct distinctions *distinctions);
void distinctions_free(struct distinctions *distinctions);
