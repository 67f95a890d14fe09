/*
 * Before 3.11 a code object has only its bare name. The qualified one is in the function that was
 * made of it, or beside it among the constants of the code that encloses it.
 */
#pragma once

#include "runtime/python/reader.h"

/* Searches from the frame's globals, and gives a string or 0. `name` is the code's own. */
uint64_t python_qualified_name(struct python_reader *reader, const struct python_frame *frame,
			       uint64_t name);
