/*
 * The symbols that simpleperf stores in its recordings. All zeros is empty. Once they are read, any
 * thread may look them up.
 */
#pragma once

#include "base/interner.h"
#include "symbols/mapping.h"
#include "symbols/ranges.h"

struct simpleperf_file {
	uint32_t kind;
	uint64_t code_address; /* the lowest of its code */
	uint64_t code_offset; /* where that is in the file, or in a module's mapping */
	bool has_code_offset;
	struct ranges ranges; /* of indexes into `names` */
	VECTOR(const char *) names;
};

struct simpleperf_symbols {
	struct interner paths;
	VECTOR(struct simpleperf_file) files; /* by path */
	struct arena arena;
};

/* A malformed entry costs only its own names. They must be freed even after a failure. */
MUST_CHECK struct error *simpleperf_symbols_read(const struct object_options *options,
						 struct simpleperf_symbols *symbols);
/* NULL if there are none for the path. */
const struct simpleperf_file *simpleperf_symbols_of(const struct simpleperf_symbols *symbols,
						    const char *path);
/* The offset is object.h's, in the object that the mapping is of. */
struct symbol simpleperf_symbol(const struct simpleperf_file *file,
				const struct object_mapping *mapping, uint64_t offset);
void simpleperf_symbols_free(struct simpleperf_symbols *symbols);
