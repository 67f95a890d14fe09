/* C++ and Rust names as people write them. Any thread. */
#pragma once

#include "base/output.h"

/* Appends the name demangled, as perf shows it: with no parameters or hash. Others go unchanged. */
void demangle(const char *symbol, struct output *output);
/* The same, with the parameters and qualifiers of a C++ function. */
void demangle_signature(const char *symbol, struct output *output);
/* Whether it is mangled as C++ is, and lacks the hash that ends a name of Rust's. */
bool demangle_has_parameters(const char *symbol);
/* The width to which tables shorten names. A user may type a name as it is shown there. */
enum { USUAL_NAME_WIDTH = 100 };

/* Appends a demangled name, less its deepest template arguments until it fits, if it can. */
void demangle_shorten(const char *name, size_t width, struct output *output);
