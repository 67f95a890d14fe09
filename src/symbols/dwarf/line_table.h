/* One unit's table from addresses to lines. All zeros is empty. */
#pragma once

#include "base/arena.h"
#include "symbols/dwarf/values.h"

struct line_row {
	uint64_t address;
	uint32_t file, line;
};

struct line_file {
	const char *name;
	uint64_t folder;
	const char *path; /* the two joined, once it is asked for */
};

struct line_table {
	const char *unit_folder; /* where it was compiled, or NULL */
	VECTOR(const char *) folders;
	VECTOR(struct line_file) files;
	VECTOR(struct line_row) rows;
	VECTOR(size_t) sequence_ends; /* where in `rows` each run of rising addresses ends */
	struct ranges sequences;
	/* If it is set before reading, the rows that begin a statement on that line are kept here.
	 */
	uint32_t wanted_line;
	VECTOR(struct line_row) statements;
};

/* A damaged table gives the sequences that are whole. `lowest` is as in entry_add_ranges(). */
MUST_CHECK struct error *line_table_read(struct line_table *table, const struct unit *unit,
					 const struct dwarf_entry *root, uint64_t lowest);
const struct line_row *line_table_find(const struct line_table *table, uint64_t address);
/* NULL if there is no such file. */
const char *line_table_path(struct line_table *table, uint64_t index, struct arena *arena);
void line_table_free(struct line_table *table);
