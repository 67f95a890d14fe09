/* Where in a file a uprobe goes. Any thread. */
#pragma once

#include "base/error.h"

/*
 * The file offset of the function's first instruction. `function` is a symbol, or a C++ or Rust
 * name as tacho shows it. A name that fits no function, or several, is an error that says which
 * names would do.
 */
MUST_CHECK struct error *probe_find_offset(const char *path, const char *function,
					   uint64_t *offset);
