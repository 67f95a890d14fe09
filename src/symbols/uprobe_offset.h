/* Where in a file a uprobe goes. Any thread. */
#pragma once

#include "symbols/binary.h"

/* The path must outlast the binary. */
MUST_CHECK struct error *probe_open_binary(const char *path, struct binary **binary);

/*
 * The file offset of the function's first instruction. `function` is a symbol, or a C++ or Rust
 * name as tacho shows it. A name that fits no function, or several, is an error that says which
 * names would do.
 */
MUST_CHECK struct error *probe_find_in(struct binary *binary, const char *path,
				       const char *function, uint64_t *offset);
bool probe_has_function(struct binary *binary, const char *function);
