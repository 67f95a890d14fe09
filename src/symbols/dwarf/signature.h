/* The parameters of a C++ function, for those to which GCC gives no linkage name: static ones. */
#pragma once

#include "base/output.h"
#include "symbols/dwarf/values.h"

/* Appends them as the demangler would, as in "(char const*, int) const", but with no scopes. */
void signature_write(struct unit *unit, struct dwarf_value function, struct output *output);
