/* A function's parameters, as far as they decide which register holds each at its entry. */
#pragma once

#include "symbols/dwarf/unit.h"

enum passing {
	PASSED_AS_INTEGER, /* in the next general register */
	PASSED_AS_FLOAT, /* in no general register */
	PASSED_OTHERWISE, /* such as a struct, which may take any number of them */
};

struct parameter {
	const char *name; /* "" if it has none */
	enum passing passing;
	char format; /* of an integer: 's' if signed, 'u', or 'x' for a pointer */
	uint8_t size;
};

struct parameters {
	VECTOR(struct parameter) list;
	bool is_shifted; /* it returns a struct, whose address may come before the parameters */
};

/*
 * Of the function whose entry is at that offset of .debug_info. The names are the file's. `*found`
 * stays false unless it follows the usual calling convention.
 */
MUST_CHECK struct error *unit_parameters(struct unit *unit, uint64_t offset,
					 struct parameters *parameters, bool *found);
