/*
 * One section of call frame information, .eh_frame or .debug_frame, of a little-endian
 * binary. Addresses are the ELF file's own. The bytes are not trusted, and must outlast the table.
 * Once it is open, any number of threads may use it.
 */
#pragma once

#include "base/cursor.h"
#include "base/vector.h"

struct cfi_section {
	struct bytes bytes;
	uint64_t address;
	bool is_32_bit;
	/* Fills a part of `bytes` before it is read, on any thread. NULL if all are there. */
	bool (*load)(void *source, struct bytes part);
	void *source;
};

struct cfi_index_entry {
	uint64_t start;
	uint64_t offset; /* of the entry in the section */
};

/* All zeros is an empty table. */
struct cfi_table {
	struct cfi_section section;
	bool is_debug_frame;
	/* Sorted by address: the linker's own table if it can be used, and otherwise ours. */
	struct cfi_section linker_index;
	VECTOR(struct cfi_index_entry) index;
};

/* A function's entry, together with the common entry that it refers to. */
struct cfi_entry {
	uint64_t start, size;
	uint64_t code_factor;
	int64_t data_factor;
	uint64_t return_register;
	bool is_signal_frame;
	struct bytes common_program, program;
};

/* `header` is .eh_frame_hdr, which may be absent. */
MUST_CHECK struct error *cfi_table_open_eh_frame(struct cfi_table *table,
						 struct cfi_section section,
						 struct cfi_section header);
MUST_CHECK struct error *cfi_table_open_debug_frame(struct cfi_table *table,
						    struct cfi_section section);
/* Gives false if no sound entry covers the address. */
bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry);
void cfi_table_close(struct cfi_table *table);
