/* What a fuzz target defines, and what most of them need. */
#pragma once

#include <string.h>

#include "base/error.h"

/* Tries one input and returns 0. A broken invariant is reported with abort(). */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL, as a string that the caller frees. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
	char *text = size ? strndup((const char *)data, size) : strdup("");

	if (!text)
		abort();
	return text;
}
