/*
 * Tells the names of functions that a linker or compiler folded into one from the aliases of a
 * single function. Both are symbols with one address and size. One thread.
 */
#pragma once

#include "symbols/dwarf/definitions.h"
#include "symbols/elf_symbols.h"

struct folding_member {
	const char *name;
	char *match; /* the same for a function's clones, versions and constructor variants */
	uint8_t binding;
	bool is_versioned;
	bool is_function; /* of its own, and not an alias */
};

/* All zeros is empty. */
struct folding {
	VECTOR(struct folding_member) members; /* one for each match, in their order */
};

/* Gathers the symbols that have the bounds of this one, whose `start` is an address. */
MUST_CHECK struct error *folding_gather(struct folding *folding, const struct elf_symbols *symbols,
					const struct symbol *symbol);
/* Each sets `is_function`, and gives how many members have it. First, by the symbols alone. */
size_t folding_judge(struct folding *folding, struct elf *elf);
/* `is_complete` if every function of the binary has debug information. */
size_t folding_confirm(struct folding *folding, const struct definitions *definitions,
		       bool is_complete);
void folding_free(struct folding *folding);
