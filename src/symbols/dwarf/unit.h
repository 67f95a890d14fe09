/* The units of a file's DWARF, and the decoding of their entries. One thread. */
#pragma once

#include <dwarf.h>

#include "symbols/elf/elf_file.h"

struct attribute_form {
	uint16_t name, form;
	int32_t constant; /* for DW_FORM_implicit_const */
};

struct abbreviation {
	uint64_t code;
	uint32_t first_form, form_count;
	uint32_t size; /* of an entry's values, or NO_ID if it varies */
	uint16_t tag;
	bool has_children;
};

/* An attribute's value, before the tables that it may point into are looked at. */
struct dwarf_value {
	uint16_t form; /* 0 if the entry lacks the attribute */
	uint64_t number;
	const char *text; /* for DW_FORM_string */
};

/* The attributes that matter here. */
enum dwarf_field {
	FIELD_NAME,
	FIELD_LINKAGE_NAME,
	FIELD_ORIGIN, /* the entry that this one is an instance or the definition of */
	FIELD_LOW,
	FIELD_HIGH,
	FIELD_RANGES,
	FIELD_CALL_FILE,
	FIELD_CALL_LINE,
	FIELD_DECLARED_LINE,
	FIELD_DECLARATION,
	FIELD_ARTIFICIAL,
	FIELD_TYPE,
	FIELD_SIZE,
	FIELD_ENCODING,
	FIELD_CONVENTION,
	FIELD_REFERENCE,
	FIELD_RVALUE_REFERENCE,
	FIELD_LANGUAGE,
	FIELD_LINES,
	FIELD_FOLDER,
	FIELD_SPLIT_NAME,
	FIELD_SPLIT_ID,
	FIELD_ADDRESS_BASE,
	FIELD_STRING_BASE,
	FIELD_RANGE_BASE,
	FIELD_SPLIT_RANGE_BASE,
	FIELD_IGNORED,
	FIELD_COUNT,
};

struct dwarf_entry {
	uint16_t tag;
	uint64_t children; /* the offset of the first, or 0. Only unit_entry_at() sets it. */
	struct dwarf_value fields[FIELD_COUNT];
};

struct unit {
	struct dwarf_file *file;
	uint64_t offset, root_offset, end; /* in .debug_info */
	uint64_t abbreviation_offset, split_id;
	uint16_t version;
	uint8_t type, address_size, offset_size;

	/* Known once the root has been read. */
	bool has_bases;
	uint64_t low_address, address_base, string_base, range_base;
	const struct unit *skeleton; /* of a split unit: it holds the addresses */

	/* Read only as far as codes have been asked for. */
	VECTOR(struct abbreviation) abbreviations;
	VECTOR(struct attribute_form) forms;
	uint64_t abbreviations_read;
};

/* A binary, a debug file, or a .dwo or .dwp file. */
struct dwarf_file {
	struct section_reader *info, *abbreviations, *strings, *line_strings, *string_offsets;
	struct section_reader *addresses, *old_ranges, *ranges, *lines;
	struct dwarf_file *shared; /* where dwz put what several files have in common, or NULL */
	VECTOR(struct unit) units; /* by offset */
};

/* The suffix of the sections' names is "" or ".dwo". It has no units yet. */
struct dwarf_file dwarf_file_of(struct elf *elf, const char *suffix);
/* Adds the units that start in this part of .debug_info, up to the first that is damaged. */
MUST_CHECK struct error *dwarf_file_add_units(struct dwarf_file *file, uint64_t start,
					      uint64_t end);
void dwarf_file_free(struct dwarf_file *file);

/* Reads a 32- or 64-bit length, and says which it was. */
uint64_t read_length(struct cursor *cursor, uint8_t *offset_size);
uint64_t read_sized(struct cursor *cursor, unsigned size);
struct dwarf_value read_value(const struct unit *unit, struct cursor *cursor, uint64_t form);

/* Reads the code that starts an entry. NULL at the end of a list, or if the cursor has failed. */
const struct abbreviation *unit_next_entry(struct unit *unit, struct cursor *cursor);
/* One of these two must follow, before any other call for the unit. */
void unit_read_entry(const struct unit *unit, const struct abbreviation *abbreviation,
		     struct cursor *cursor, struct dwarf_entry *entry);
void unit_skip_entry(const struct unit *unit, const struct abbreviation *abbreviation,
		     struct cursor *cursor);
bool unit_entry_at(struct unit *unit, uint64_t offset, struct dwarf_entry *entry);
/* Frees what was read for its entries, which is read again if it is needed. */
void unit_forget(struct unit *unit);
