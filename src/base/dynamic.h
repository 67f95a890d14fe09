/* Optional libraries are loaded on first use: each would add milliseconds to every start. */
#pragma once

#include "base/error.h"

struct dynamic_function {
	const char *name;
	size_t offset; /* of its pointer in the caller's struct */
};

/* For a struct whose members are named as the functions: __typeof__(cs_open) *cs_open; */
#define DYNAMIC_FUNCTION(type, function)            \
	{                                           \
#function, offsetof(type, function) \
	}

struct dynamic_library {
	const char *purpose; /* completes "... needs libfoo.so.1" */
	const char *sonames[3]; /* tried in turn */
	const char *package; /* Debian's */
	const struct dynamic_function *functions;
	size_t function_count;
};

/* Fills the struct of pointers. The library stays loaded. The error names the package. */
MUST_CHECK struct error *dynamic_load(const struct dynamic_library *library, void *pointers);
