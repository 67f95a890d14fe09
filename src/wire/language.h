/*
 * How a frame of a language's own function stands in a call chain: as an address that no machine
 * has, made of the language, the function's number and the line. tacho's section names the
 * functions. The lowest bit is set, so the address means the same as a return address and as an
 * instruction's.
 */
#pragma once

#include "base/common.h"

/* These numbers are part of the file format. */
enum language { LANGUAGE_PYTHON, LANGUAGE_JAVA, LANGUAGE_JAVASCRIPT, LANGUAGE_COUNT };

#define LANGUAGE_BASE (UINT64_C(0x71) << 56)
#define LANGUAGE_SHIFT 52
/* The addresses that one function takes. */
#define LANGUAGE_FUNCTION_SIZE (UINT64_C(1) << 22)
#define LANGUAGE_MAX_FUNCTIONS (UINT32_C(1) << 30)

/* The dso of all of a language's functions. */
static inline const char *language_dso_name(enum language language)
{
	static const char *const names[LANGUAGE_COUNT] = { "[python]", "[java]", "[javascript]" };

	return names[language];
}

/* LANGUAGE_COUNT for any other address. */
static inline enum language language_of_address(uint64_t address)
{
	return (enum language)MIN((address - LANGUAGE_BASE) >> LANGUAGE_SHIFT, LANGUAGE_COUNT);
}

static inline uint64_t language_function_address(enum language language, uint32_t number)
{
	return LANGUAGE_BASE + ((uint64_t)language << LANGUAGE_SHIFT) +
	       number * LANGUAGE_FUNCTION_SIZE;
}

static inline uint32_t language_function_number(uint64_t address)
{
	return (uint32_t)(address / LANGUAGE_FUNCTION_SIZE) % LANGUAGE_MAX_FUNCTIONS;
}

/* A line that does not fit is stored as 0, which means that it is not known. */
static inline uint64_t language_address_at_line(uint64_t function, uint32_t line)
{
	return function + (line < LANGUAGE_FUNCTION_SIZE / 2 ? 2 * line : 0) + 1;
}

static inline uint32_t language_line(uint64_t address)
{
	return (uint32_t)(address % LANGUAGE_FUNCTION_SIZE / 2);
}
