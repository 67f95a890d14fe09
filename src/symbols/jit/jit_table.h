/*
 * The code that a JIT has made in one process. It may put new code where old code was, so each
 * entry says when it came, as closely as that is known. All zeros is empty. One thread.
 */
#pragma once

#include "base/arena.h"
#include "symbols/ranges.h"
#include "symbols/symbol.h"

#define TIME_UNKNOWN UINT64_MAX

struct jit_line {
	uint32_t offset; /* from the start of the code; the line lasts until the next one's */
	uint32_t number;
	const char *file;
};

struct jit_lines {
	const struct jit_line *items; /* by offset */
	uint64_t count;
};

struct jit_code {
	const char *name; /* "" marks the time from which code that has moved is no longer there */
	uint64_t start, size;
	uint64_t after, by; /* it came between these times: 0 and TIME_UNKNOWN if nothing says */
	struct jit_lines lines;
	bool is_sampled; /* it has decided the name of a sample, so the recording needs it */
};

/* Valid until the next entry is added. */
struct jit_choice {
	const struct jit_code *code; /* NULL if no entry can have been there */
	const struct jit_code
		*rival; /* or NULL: one with another name that can have been there too */
	const struct jit_code *latest; /* or NULL: the last that had surely come by then */
};

struct jit_table {
	VECTOR(struct jit_code) codes; /* in the order in which they came */
	struct ranges ranges;
	size_t indexed;
	bool has_times;
	/* The JVM's map is of one moment, so its methods are left out unless the user vouches. */
	bool takes_snapshot, has_left_out_snapshot;
	bool has_marks; /* some entry may be `is_sampled` */
	uint64_t size; /* about how many bytes it takes */
	struct arena names;
};

/* The name and lines must outlast the table, or be in its arena. */
MUST_CHECK struct error *jit_table_add(struct jit_table *table, struct jit_code code);
/* Of indexes into `codes`. */
const struct ranges *jit_table_ranges(struct jit_table *table);
/* The code that was there at that time; with TIME_UNKNOWN, the code that was always there. */
struct jit_choice jit_table_at(struct jit_table *table, uint64_t address, uint64_t time);
/* Marks the entries that are enough to give the same choice at that time. */
void jit_table_mark(struct jit_table *table, uint64_t address, struct jit_choice choice);
/*
 * Copies the entries that can still be in place at `time` or later. `moved_to` gets the new index
 * of each entry, or NO_ID.
 */
MUST_CHECK struct error *jit_table_carry(struct jit_table *table, struct jit_table *old,
					 uint64_t time, uint32_t *moved_to);
/*
 * Appends entries that came in their order, but at times that cannot be told apart. Of those for
 * one range, the last and one with another name give the same choices as all of them would.
 */
MUST_CHECK struct error *jit_table_add_thinned(struct jit_table *table,
					       const struct jit_table *from);
/* Makes the lines and their files the arena's. */
MUST_CHECK struct error *jit_lines_copy(struct jit_lines *lines, struct arena *arena);
/* NULL if no line holds the offset. */
const struct jit_line *jit_lines_find(struct jit_lines lines, uint64_t offset);
/* Whether any address has had two entries. */
bool jit_table_has_reuse(struct jit_table *table);
void jit_table_free(struct jit_table *table);
