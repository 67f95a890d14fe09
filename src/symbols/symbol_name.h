/* A symbol's name as every view shows it. Any thread. */
#pragma once

#include "base/output.h"
#include "symbols/symbol.h"

/* Appends "scale", "scale(int)" if it is overloaded, or "cold | hot (folded)". */
void symbol_name_write(const struct symbol *symbol, bool mangled, struct output *output);
/*
 * Appends the other names by which a user may ask for it, each with a NUL after it: that of an
 * overload without its parameters, and those of each function that was folded.
 */
void symbol_other_names_write(const struct symbol *symbol, bool mangled, struct output *output);
