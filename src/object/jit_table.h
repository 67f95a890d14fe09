/*
 * The code that a JIT has made in one process. It may put new code where old code was, so each
 * entry says when it came, as closely as that is known. All zeros is empty. One thread.
 */
#pragma once

#include "base/arena.h"
#include "object/object.h"
#include "object/ranges.h"

#define TIME_UNKNOWN UINT64_MAX

struct jit_code {
	const char *name;
	uint64_t start, size;
	uint64_t after, by; /* it came between these times: 0 and TIME_UNKNOWN if nothing says */
};

struct jit_table {
	VECTOR(struct jit_code) codes; /* in the order in which they came */
	struct ranges ranges;
	size_t indexed;
	bool has_times;
	struct arena names;
};

/* The name must outlast the table, or be in its arena. */
MUST_CHECK struct error *jit_table_add(struct jit_table *table, struct jit_code code);
/* Of indexes into `codes`. */
const struct ranges *jit_table_ranges(struct jit_table *table);
/* One more than the index of the code that was there at that time; 0 if that is not certain. */
uint64_t jit_table_epoch(struct jit_table *table, uint64_t address, uint64_t time);
/* With an epoch of 0, the code that was always there. */
struct symbol jit_table_symbol(struct jit_table *table, uint64_t address, uint64_t epoch);
/* Whether any address has had two entries. */
bool jit_table_has_reuse(struct jit_table *table);
void jit_table_free(struct jit_table *table);
