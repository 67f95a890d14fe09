/*
 * The functions that some units define, by name. It has those that are only ever inlined, which
 * have no symbol, and lacks aliases, which have nothing else. All zeros is empty. One thread.
 */
#pragma once

#include "base/interner.h"
#include "symbols/dwarf/inlines.h"
#include "symbols/overloads.h"

struct definitions {
	struct overloads overloads;
	struct interner names; /* all but those of mangled functions in a scope, demangled */
	VECTOR(struct defined_name) by_name;
	VECTOR(struct definition) list;
};

/* The unit must outlast the definitions. */
MUST_CHECK struct error *definitions_add(struct definitions *definitions,
					 const struct inlines *inlines, bool is_cxx);
/* For a name that is not mangled. */
bool definitions_have(const struct definitions *definitions, const char *name);
/* Whether another C++ function with other parameters has this one's name, which may be mangled. */
bool definitions_overload(struct definitions *definitions, const char *name);
void definitions_free(struct definitions *definitions);
