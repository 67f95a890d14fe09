#include "symbols/dwarf/unit.h"

#include <stdio.h>

enum { HEADER_SIZE_LIMIT = 40, ENTRY_SIZE_USUAL = 1024, VARIES = -1 };

static struct section_reader *section_of(struct elf *elf, const char *name, const char *suffix)
{
	char whole[32];

	snprintf(whole, sizeof(whole), ".debug_%s%s", name, suffix);
	return elf_reader(elf_section(elf, whole));
}

struct dwarf_file dwarf_file_of(struct elf *elf, const char *suffix)
{
	return (struct dwarf_file){
		.info = section_of(elf, "info", suffix),
		.abbreviations = section_of(elf, "abbrev", suffix),
		.strings = section_of(elf, "str", suffix),
		.line_strings = section_of(elf, "line_str", suffix),
		.string_offsets = section_of(elf, "str_offsets", suffix),
		.addresses = section_of(elf, "addr", suffix),
		.old_ranges = section_of(elf, "ranges", suffix),
		.ranges = section_of(elf, "rnglists", suffix),
		.lines = section_of(elf, "line", suffix),
	};
}

uint64_t read_length(struct cursor *cursor, uint8_t *offset_size)
{
	uint32_t length = cursor_u32(cursor);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	return length == UINT32_MAX ? cursor_u64(cursor) : length;
}

uint64_t read_sized(struct cursor *cursor, unsigned size)
{
	switch (size) {
	case 1:
		return cursor_u8(cursor);
	case 2:
		return cursor_u16(cursor);
	case 3: {
		uint64_t first = cursor_u8(cursor), rest = cursor_u16(cursor);

		return cursor->swapped == (BYTE_ORDER == BIG_ENDIAN) ? rest << 8 | first :
								       first << 16 | rest;
	}
	case 4:
		return cursor_u32(cursor);
	case 8:
		return cursor_u64(cursor);
	default:
		cursor_take(cursor, size);
		return 0;
	}
}

static bool read_header(struct dwarf_file *file, uint64_t offset, struct unit *unit)
{
	struct cursor header = section_cursor(file->info, offset, HEADER_SIZE_LIMIT);
	const uint8_t *start = header.at;

	*unit = (struct unit){ .file = file, .offset = offset, .type = DW_UT_compile };

	uint64_t length = read_length(&header, &unit->offset_size);

	unit->end = offset + (uint64_t)(header.at - start) + length;
	unit->version = cursor_u16(&header);
	if (unit->version >= 5) {
		unit->type = cursor_u8(&header);
		unit->address_size = cursor_u8(&header);
	}
	unit->abbreviation_offset = read_sized(&header, unit->offset_size);
	if (unit->version < 5)
		unit->address_size = cursor_u8(&header);
	if (unit->type != DW_UT_compile && unit->type != DW_UT_partial)
		unit->split_id = cursor_u64(&header);
	if (unit->type == DW_UT_type || unit->type == DW_UT_split_type)
		read_sized(&header, unit->offset_size);
	unit->root_offset = offset + (uint64_t)(header.at - start);
	return !header.failed && length < file->info->size && unit->end <= file->info->size &&
	       unit->root_offset <= unit->end;
}

struct error *dwarf_file_add_units(struct dwarf_file *file, uint64_t start, uint64_t end)
{
	for (struct unit unit; start < end && read_header(file, start, &unit); start = unit.end)
		if (unit.version >= 2 && unit.version <= 5 &&
		    (unit.address_size == 4 || unit.address_size == 8))
			TRY(vector_push(&file->units, unit));
	return NULL;
}

void dwarf_file_free(struct dwarf_file *file)
{
	vector_each(unit, &file->units)
		unit_forget(unit);
	vector_free(&file->units);
}

static int form_size(const struct unit *unit, uint64_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
		return 2;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_strx1 ... DW_FORM_strx4:
		return (int)(form - DW_FORM_strx1) + 1;
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
		return (int)(form - DW_FORM_addrx1) + 1;
	case DW_FORM_addr:
		return unit->address_size;
	case DW_FORM_ref_addr:
		return unit->version == 2 ? unit->address_size : unit->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_GNU_ref_alt:
		return unit->offset_size;
	default:
		return VARIES;
	}
}

struct dwarf_value read_value(const struct unit *unit, struct cursor *cursor, uint64_t form)
{
	if (form == DW_FORM_indirect)
		form = cursor_uleb(cursor);

	struct dwarf_value value = { .form = (uint16_t)form };
	int size = form_size(unit, form);

	switch (size == VARIES ? form : 0) {
	case 0:
		value.number = read_sized(cursor, (unsigned)size);
		break;
	case DW_FORM_string:
		value.text = cursor_text(cursor);
		break;
	case DW_FORM_sdata:
		value.number = (uint64_t)cursor_sleb(cursor);
		break;
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		value.number = cursor_uleb(cursor);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(cursor, cursor_uleb(cursor));
		break;
	case DW_FORM_block1:
		cursor_take(cursor, cursor_u8(cursor));
		break;
	case DW_FORM_block2:
		cursor_take(cursor, cursor_u16(cursor));
		break;
	case DW_FORM_block4:
		cursor_take(cursor, cursor_u32(cursor));
		break;
	default:
		cursor_fail(cursor);
	}
	return value;
}

static bool read_abbreviation(struct unit *unit, struct cursor *cursor)
{
	enum { FORM_COUNT_LIMIT = 256 };
	struct abbreviation read = { .code = cursor_uleb(cursor),
				     .first_form = (uint32_t)unit->forms.count };

	read.tag = (uint16_t)cursor_uleb(cursor);
	read.has_children = cursor_u8(cursor);
	for (; read.code != 0 && read.form_count < FORM_COUNT_LIMIT; read.form_count++) {
		struct attribute_form form = { .name = (uint16_t)cursor_uleb(cursor) };

		form.form = (uint16_t)cursor_uleb(cursor);
		if (form.form == 0)
			return !cursor->failed &&
			       !error_discard(vector_push(&unit->abbreviations, read));
		if (form.form == DW_FORM_implicit_const)
			form.constant = (int32_t)cursor_sleb(cursor);
		if (error_discard(vector_push(&unit->forms, form)))
			break;

		int size = form_size(unit, form.form);

		read.size =
			size == VARIES || read.size == NO_ID ? NO_ID : read.size + (uint32_t)size;
	}
	return false;
}

static const struct abbreviation *seek_abbreviation(struct unit *unit, uint64_t code)
{
	enum { ABBREVIATION_SIZE_LIMIT = 4096 };

	vector_each(known, &unit->abbreviations)
		if (known->code == code)
			return known;
	do {
		struct cursor cursor =
			section_cursor(unit->file->abbreviations,
				       unit->abbreviation_offset + unit->abbreviations_read,
				       ABBREVIATION_SIZE_LIMIT);
		const uint8_t *start = cursor.at;

		if (!read_abbreviation(unit, &cursor))
			return NULL;
		unit->abbreviations_read += (uint64_t)(cursor.at - start);
	} while (vector_last(&unit->abbreviations)->code != code);
	return vector_last(&unit->abbreviations);
}

const struct abbreviation *unit_next_entry(struct unit *unit, struct cursor *cursor)
{
	uint64_t code = cursor_uleb(cursor);

	if (code == 0)
		return NULL;
	/* Compilers number them from 1 up. */
	if (code <= unit->abbreviations.count && unit->abbreviations.items[code - 1].code == code)
		return &unit->abbreviations.items[code - 1];

	const struct abbreviation *found = seek_abbreviation(unit, code);

	if (!found)
		cursor_fail(cursor);
	return found;
}

static enum dwarf_field field_of(uint16_t attribute)
{
	/* Plus one, so that an attribute which is not listed has 0. */
	static const uint8_t standard[] = {
		[DW_AT_name] = FIELD_NAME + 1,
		[DW_AT_linkage_name] = FIELD_LINKAGE_NAME + 1,
		[DW_AT_abstract_origin] = FIELD_ORIGIN + 1,
		[DW_AT_specification] = FIELD_ORIGIN + 1,
		[DW_AT_low_pc] = FIELD_LOW + 1,
		[DW_AT_high_pc] = FIELD_HIGH + 1,
		[DW_AT_ranges] = FIELD_RANGES + 1,
		[DW_AT_call_file] = FIELD_CALL_FILE + 1,
		[DW_AT_call_line] = FIELD_CALL_LINE + 1,
		[DW_AT_decl_line] = FIELD_DECLARED_LINE + 1,
		[DW_AT_declaration] = FIELD_DECLARATION + 1,
		[DW_AT_artificial] = FIELD_ARTIFICIAL + 1,
		[DW_AT_type] = FIELD_TYPE + 1,
		[DW_AT_byte_size] = FIELD_SIZE + 1,
		[DW_AT_encoding] = FIELD_ENCODING + 1,
		[DW_AT_calling_convention] = FIELD_CONVENTION + 1,
		[DW_AT_reference] = FIELD_REFERENCE + 1,
		[DW_AT_rvalue_reference] = FIELD_RVALUE_REFERENCE + 1,
		[DW_AT_language] = FIELD_LANGUAGE + 1,
		[DW_AT_stmt_list] = FIELD_LINES + 1,
		[DW_AT_comp_dir] = FIELD_FOLDER + 1,
		[DW_AT_dwo_name] = FIELD_SPLIT_NAME + 1,
		[DW_AT_addr_base] = FIELD_ADDRESS_BASE + 1,
		[DW_AT_str_offsets_base] = FIELD_STRING_BASE + 1,
		[DW_AT_rnglists_base] = FIELD_RANGE_BASE + 1,
	};

	if (attribute < COUNT_OF(standard))
		return standard[attribute] ? (enum dwarf_field)(standard[attribute] - 1) :
					     FIELD_IGNORED;
	switch (attribute) {
	case DW_AT_MIPS_linkage_name:
		return FIELD_LINKAGE_NAME;
	case DW_AT_GNU_dwo_name:
		return FIELD_SPLIT_NAME;
	case DW_AT_GNU_dwo_id:
		return FIELD_SPLIT_ID;
	case DW_AT_GNU_addr_base:
		return FIELD_ADDRESS_BASE;
	case DW_AT_GNU_ranges_base:
		return FIELD_SPLIT_RANGE_BASE;
	default:
		return FIELD_IGNORED;
	}
}

void unit_read_entry(const struct unit *unit, const struct abbreviation *abbreviation,
		     struct cursor *cursor, struct dwarf_entry *entry)
{
	*entry = (struct dwarf_entry){ .tag = abbreviation->tag };
	for (uint32_t i = 0; i < abbreviation->form_count; i++) {
		const struct attribute_form *form =
			&unit->forms.items[abbreviation->first_form + i];
		struct dwarf_value *value = &entry->fields[field_of(form->name)];

		*value = read_value(unit, cursor, form->form);
		if (form->form == DW_FORM_implicit_const)
			value->number = (uint64_t)form->constant;
	}
}

void unit_skip_entry(const struct unit *unit, const struct abbreviation *abbreviation,
		     struct cursor *cursor)
{
	if (abbreviation->size != NO_ID)
		cursor_take(cursor, abbreviation->size);
	else
		for (uint32_t i = 0; i < abbreviation->form_count; i++)
			read_value(unit, cursor,
				   unit->forms.items[abbreviation->first_form + i].form);
}

static bool read_entry_within(struct unit *unit, uint64_t offset, uint64_t size,
			      struct dwarf_entry *entry)
{
	struct cursor cursor = section_cursor(unit->file->info, offset, size);
	const uint8_t *start = cursor.at;
	const struct abbreviation *abbreviation = unit_next_entry(unit, &cursor);

	if (!abbreviation)
		return false;
	unit_read_entry(unit, abbreviation, &cursor, entry);
	if (abbreviation->has_children && !cursor.failed)
		entry->children = offset + (uint64_t)(cursor.at - start);
	return !cursor.failed;
}

bool unit_entry_at(struct unit *unit, uint64_t offset, struct dwarf_entry *entry)
{
	if (offset < unit->root_offset || offset >= unit->end)
		return false;
	return read_entry_within(unit, offset, MIN(unit->end - offset, ENTRY_SIZE_USUAL), entry) ||
	       read_entry_within(unit, offset, unit->end - offset, entry);
}

void unit_forget(struct unit *unit)
{
	vector_free(&unit->abbreviations);
	vector_free(&unit->forms);
	unit->abbreviations_read = 0;
}
