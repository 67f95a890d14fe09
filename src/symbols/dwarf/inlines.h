/* The inlined calls of one unit, flattened by one walk over its entries. All zeros is empty. */
#pragma once

#include "symbols/dwarf/values.h"

struct inlined_call {
	uint64_t origin; /* with `origin_form`, a reference to the function that was inlined */
	const char *name; /* that function's, once it is asked for */
	uint32_t start_line; /* likewise */
	uint32_t caller; /* the call that this one is inside, which is an earlier one; or NO_ID */
	uint32_t file, line;
	uint16_t origin_form;
	bool is_judged,
		is_overloaded; /* for one with no linkage name: then `name` has parameters */
};

struct inlines {
	struct unit *unit;
	VECTOR(struct inlined_call) calls;
	struct ranges ranges;
	struct ranges functions; /* of the offsets in the unit of the functions that have code */
	VECTOR(uint32_t) definitions; /* the offsets of all functions that are more than declared */
};

/* A damaged unit gives no calls. `lowest` is as in entry_add_ranges(). */
MUST_CHECK struct error *inlines_read(struct inlines *inlines, struct unit *unit, uint64_t lowest,
				      struct output *scratch);
/* The innermost call at the address, or NO_ID. */
uint32_t inlines_find(const struct inlines *inlines, uint64_t address);
/* The call, with its function's name and line filled in. */
struct inlined_call *inlines_call(struct inlines *inlines, uint32_t index);
/* Where the function whose machine code is at the address is defined, or 0. */
uint32_t inlines_start_line(struct inlines *inlines, uint64_t address);
void inlines_free(struct inlines *inlines);
