/* The three forms of a code object's table of lines. */
#pragma once

#include "base/common.h"

/* The line of the instruction that is `offset` bytes into the bytecode; 0 if it has none. */
uint32_t python_line_at(uint32_t minor, struct bytes table, uint32_t first_line, uint64_t offset);
