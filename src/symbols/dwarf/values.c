#include "symbols/dwarf/values.h"

enum { ORIGIN_STEP_LIMIT = 16, RANGE_ENTRY_SIZE_LIMIT = 32, RANGE_COUNT_LIMIT = 1 << 22 };

static bool read_table(struct section_reader *table, uint64_t base, uint64_t index, uint8_t size,
		       uint64_t *value)
{
	struct cursor cursor = section_cursor(table, base + index * size, size);

	*value = read_sized(&cursor, size);
	return !cursor.failed;
}

const char *value_text(const struct unit *unit, struct dwarf_value value)
{
	const struct dwarf_file *file = unit->file;
	uint64_t offset;

	switch (value.form) {
	case DW_FORM_strp:
		return section_text(file->strings, value.number);
	case DW_FORM_line_strp:
		return section_text(file->line_strings, value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return file->shared ? section_text(file->shared->strings, value.number) : NULL;
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return read_table(file->string_offsets, unit->string_base, value.number,
				  unit->offset_size, &offset) ?
			       section_text(file->strings, offset) :
			       NULL;
	default:
		return value.text;
	}
}

/* 0 if it is unreadable, which counts as dropped code. */
static uint64_t indexed_address(const struct unit *unit, uint64_t index)
{
	const struct unit *holder = unit->skeleton ? unit->skeleton : unit;
	uint64_t address;

	read_table(holder->file->addresses, holder->address_base, index, unit->address_size,
		   &address);
	return address;
}

static bool is_address_index(struct dwarf_value value)
{
	return value.form == DW_FORM_addrx || value.form == DW_FORM_GNU_addr_index ||
	       (value.form >= DW_FORM_addrx1 && value.form <= DW_FORM_addrx4);
}

static uint64_t value_address(const struct unit *unit, struct dwarf_value value)
{
	return is_address_index(value) ? indexed_address(unit, value.number) : value.number;
}

bool unit_read_root(struct unit *unit, struct dwarf_entry *root)
{
	if (!unit_entry_at(unit, unit->root_offset, root))
		return false;
	if (root->fields[FIELD_SPLIT_ID].form)
		unit->split_id = root->fields[FIELD_SPLIT_ID].number;
	if (!unit->has_bases) {
		unit->has_bases = true;
		unit->address_base = root->fields[FIELD_ADDRESS_BASE].number;
		unit->string_base = root->fields[FIELD_STRING_BASE].number;
		unit->range_base = root->fields[FIELD_RANGE_BASE].number;
		unit->low_address = value_address(unit, root->fields[FIELD_LOW]);
	}
	return true;
}

static struct unit *unit_holding(struct dwarf_file *file, uint64_t offset)
{
	size_t low = 0, high = file ? file->units.count : 0;
	struct dwarf_entry root;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct unit *unit = &file->units.items[middle];

		if (offset < unit->offset)
			high = middle;
		else if (offset >= unit->end)
			low = middle + 1;
		else
			return unit->has_bases || unit_read_root(unit, &root) ? unit : NULL;
	}
	return NULL;
}

struct unit *value_follow(struct unit *unit, struct dwarf_value reference,
			  struct dwarf_entry *entry)
{
	uint64_t offset = reference.number;

	switch (reference.form) {
	case DW_FORM_ref1 ... DW_FORM_ref_udata:
		offset += unit->offset;
		break;
	case DW_FORM_ref_addr:
		unit = unit_holding(unit->file, offset);
		break;
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		unit = unit_holding(unit->file->shared, offset);
		break;
	default:
		return NULL;
	}
	return unit && unit_entry_at(unit, offset, entry) ? unit : NULL;
}

struct function_entry value_function(struct unit *unit, struct dwarf_value reference)
{
	struct function_entry function = { 0 };
	struct dwarf_entry entry;

	for (int step = 0;
	     step < ORIGIN_STEP_LIMIT && (unit = value_follow(unit, reference, &entry)); step++) {
		if (!function.name)
			function.name = value_text(unit, entry.fields[FIELD_LINKAGE_NAME]);
		if (!function.plain_name)
			function.plain_name = value_text(unit, entry.fields[FIELD_NAME]);
		if (!function.line)
			function.line = (uint32_t)entry.fields[FIELD_DECLARED_LINE].number;
		reference = entry.fields[FIELD_ORIGIN];
	}
	if (!function.name)
		function.name = function.plain_name;
	return function;
}

/* Goes over one list of ranges. */
struct range_reader {
	const struct unit *unit;
	uint64_t base, start, end;
	bool base_is_dropped;
};

static void set_base(struct range_reader *reader, uint64_t base)
{
	reader->base = base;
	reader->base_is_dropped = base == 0;
}

static void set_pair(struct range_reader *reader, uint64_t start, uint64_t end)
{
	reader->start = reader->base_is_dropped ? 0 : reader->base + start;
	reader->end = reader->base + end;
}

/* Each reads one entry, and gives false at the end of the list. */
static bool read_old_range(struct range_reader *reader, struct cursor *cursor)
{
	uint8_t size = reader->unit->address_size;
	uint64_t start = read_sized(cursor, size), end = read_sized(cursor, size);

	if (start == (size == 8 ? UINT64_MAX : UINT32_MAX))
		reader->base = end;
	else
		set_pair(reader, start, end);
	return start != 0 || end != 0;
}

static bool read_range(struct range_reader *reader, struct cursor *cursor)
{
	const struct unit *unit = reader->unit;
	uint8_t kind = cursor_u8(cursor);

	switch (kind) {
	case DW_RLE_base_addressx:
		set_base(reader, indexed_address(unit, cursor_uleb(cursor)));
		return true;
	case DW_RLE_base_address:
		set_base(reader, read_sized(cursor, unit->address_size));
		return true;
	case DW_RLE_offset_pair: {
		uint64_t start = cursor_uleb(cursor);

		set_pair(reader, start, cursor_uleb(cursor));
		return true;
	}
	case DW_RLE_startx_endx:
	case DW_RLE_startx_length:
		reader->start = indexed_address(unit, cursor_uleb(cursor));
		reader->end = kind == DW_RLE_startx_endx ?
				      indexed_address(unit, cursor_uleb(cursor)) :
				      reader->start + cursor_uleb(cursor);
		return true;
	case DW_RLE_start_end:
	case DW_RLE_start_length:
		reader->start = read_sized(cursor, unit->address_size);
		reader->end = kind == DW_RLE_start_end ? read_sized(cursor, unit->address_size) :
							 reader->start + cursor_uleb(cursor);
		return true;
	default:
		return false;
	}
}

/* Finds the list that the value stands for. */
static struct section_reader *find_list(const struct unit *unit, struct dwarf_value value,
					uint64_t *offset)
{
	*offset = value.number;
	if (unit->version < 5) {
		*offset += unit->skeleton ? unit->range_base : 0;
		return (unit->skeleton ? unit->skeleton : unit)->file->old_ranges;
	}
	if (value.form == DW_FORM_rnglistx) {
		if (!read_table(unit->file->ranges, unit->range_base, value.number,
				unit->offset_size, offset))
			return NULL;
		*offset += unit->range_base;
	}
	return unit->file->ranges;
}

static struct error *add_range(uint64_t start, uint64_t end, uint64_t lowest, uint32_t number,
			       struct ranges *ranges)
{
	return start >= lowest && start < end ? ranges_add(ranges, start, end - start, number) :
						NULL;
}

struct error *entry_add_ranges(const struct unit *unit, const struct dwarf_entry *entry,
			       uint64_t lowest, uint32_t number, struct ranges *ranges)
{
	struct dwarf_value high = entry->fields[FIELD_HIGH];

	if (!entry->fields[FIELD_RANGES].form) {
		uint64_t start = value_address(unit, entry->fields[FIELD_LOW]);
		bool is_size = high.form != DW_FORM_addr && !is_address_index(high);

		return add_range(start, value_address(unit, high) + (is_size ? start : 0), lowest,
				 number, ranges);
	}

	uint64_t offset;
	struct section_reader *list = find_list(unit, entry->fields[FIELD_RANGES], &offset);
	struct range_reader reader = { .unit = unit, .base = unit->low_address };

	while (ranges->list.count < RANGE_COUNT_LIMIT) {
		struct cursor cursor = section_cursor(list, offset, RANGE_ENTRY_SIZE_LIMIT);
		const uint8_t *start = cursor.at;

		reader.start = reader.end = 0;
		if (!(unit->version < 5 ? read_old_range : read_range)(&reader, &cursor) ||
		    cursor.failed)
			break;
		TRY(add_range(reader.start, reader.end, lowest, number, ranges));
		offset += (uint64_t)(cursor.at - start);
	}
	return NULL;
}
