/* What an entry's values stand for: strings, addresses, ranges of code and other entries. */
#pragma once

#include "symbols/dwarf/unit.h"
#include "symbols/ranges.h"

/* Also learns where the unit's own parts of the tables are, which the functions below need. */
bool unit_read_root(struct unit *unit, struct dwarf_entry *root);

/* NULL if it is absent or unreadable. */
const char *value_text(const struct unit *unit, struct dwarf_value value);
/* Reads the entry that is referred to, and gives its unit; or NULL. */
struct unit *value_follow(struct unit *unit, struct dwarf_value reference,
			  struct dwarf_entry *entry);

/* What a function's entry says, with those that it is an instance or the definition of. */
struct function_entry {
	const char *name; /* mangled if it can be; or NULL */
	const char *plain_name; /* as the source has it, with no scope; or NULL */
	uint32_t line; /* where it is defined, or 0 */
};

struct function_entry value_function(struct unit *unit, struct dwarf_value reference);

/*
 * Adds the entry's code, under `number`. Code that the linker dropped keeps its entries, with
 * addresses at or near 0; so what starts below `lowest` is left out.
 */
MUST_CHECK struct error *entry_add_ranges(const struct unit *unit, const struct dwarf_entry *entry,
					  uint64_t lowest, uint32_t number, struct ranges *ranges);
