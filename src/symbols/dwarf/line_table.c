#include "symbols/dwarf/line_table.h"

/* The machine that a table's program drives. */
struct line_machine {
	struct line_table *table;
	struct unit format; /* the unit, with the table's own version and sizes */
	uint64_t lowest;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	const uint8_t *operand_counts;
	struct line_row row;
	bool is_statement, starts_as_statement;
	size_t live_statements; /* those of sequences that have ended, and were not dropped */
};

static const struct line_row FIRST_ROW = { .file = 1, .line = 1 };

/* Before version 5, both lists count from 1, and folder 0 is the unit's. */
static struct error *read_old_lists(struct line_table *table, struct cursor *header)
{
	const char *name;

	TRY(vector_push(&table->folders, NULL));
	while (*(name = cursor_text(header)))
		TRY(vector_push(&table->folders, name));
	TRY(vector_push(&table->files, (struct line_file){ 0 }));
	while (*(name = cursor_text(header))) {
		TRY(vector_push(&table->files, (struct line_file){ name, cursor_uleb(header) }));
		cursor_uleb(header); /* its time */
		cursor_uleb(header); /* its size */
	}
	return NULL;
}

static struct line_file read_list_entry(const struct unit *unit, struct cursor formats,
					unsigned format_count, struct cursor *header)
{
	struct line_file file = { 0 };

	while (format_count-- > 0) {
		uint64_t meaning = cursor_uleb(&formats);
		struct dwarf_value value = read_value(unit, header, cursor_uleb(&formats));

		if (meaning == DW_LNCT_path)
			file.name = value_text(unit, value);
		else if (meaning == DW_LNCT_directory_index)
			file.folder = value.number;
	}
	return file;
}

static struct error *read_list(struct line_machine *machine, struct cursor *header, bool of_files)
{
	unsigned format_count = cursor_u8(header);
	struct cursor formats = *header;

	for (unsigned i = 0; i < 2 * format_count; i++)
		cursor_uleb(header);

	uint64_t count = cursor_uleb(header);

	if (count > cursor_left(header))
		cursor_fail(header);
	for (; count > 0 && !header->failed; count--) {
		struct line_file file =
			read_list_entry(&machine->format, formats, format_count, header);

		TRY(of_files ? vector_push(&machine->table->files, file) :
			       vector_push(&machine->table->folders, file.name));
	}
	return NULL;
}

/* Leaves the cursor at the program, or failed. */
static struct error *read_header(struct line_machine *machine, struct cursor *cursor)
{
	struct unit *format = &machine->format;

	format->version = cursor_u16(cursor);
	cursor_take(cursor, format->version >= 5 ? 2 : 0); /* the sizes of addresses and segments */

	struct cursor header = cursor_part(cursor, read_sized(cursor, format->offset_size));

	machine->instruction_size = cursor_u8(&header);
	cursor_take(&header, format->version >= 4); /* only VLIW needs this */
	machine->is_statement = machine->starts_as_statement = cursor_u8(&header);
	machine->line_base = (int8_t)cursor_u8(&header);
	machine->line_range = cursor_u8(&header);
	machine->first_special = cursor_u8(&header);
	machine->operand_counts = cursor_take(&header, (uint64_t)machine->first_special - 1);
	if (format->version >= 5) {
		TRY(read_list(machine, &header, false));
		TRY(read_list(machine, &header, true));
	} else {
		TRY(read_old_lists(machine->table, &header));
	}
	if (header.failed || machine->line_range == 0 || format->version < 2 || format->version > 5)
		cursor_fail(cursor);
	return NULL;
}

static size_t sequence_start(const struct line_table *table, size_t sequence)
{
	return sequence > 0 ? table->sequence_ends.items[sequence - 1] : 0;
}

/* Of several rows for one address, the last describes the instruction. Most repeat the line. */
static struct error *add_row(struct line_machine *machine)
{
	struct line_table *table = machine->table;
	size_t first = sequence_start(table, table->sequence_ends.count);

	if (machine->row.line == table->wanted_line && table->wanted_line && machine->is_statement)
		TRY(vector_push(&table->statements, machine->row));
	if (table->rows.count > first && vector_last(&table->rows)->address == machine->row.address)
		table->rows.count--;
	if (table->rows.count > first && vector_last(&table->rows)->line == machine->row.line &&
	    vector_last(&table->rows)->file == machine->row.file)
		return NULL;
	return vector_push(&table->rows, machine->row);
}

static struct error *end_sequence(struct line_machine *machine)
{
	struct line_table *table = machine->table;
	size_t sequence = table->sequence_ends.count, first = sequence_start(table, sequence);
	uint64_t start = first < table->rows.count ? table->rows.items[first].address : 0;
	uint64_t end = machine->row.address;

	machine->row = FIRST_ROW;
	machine->is_statement = machine->starts_as_statement;
	if (start < machine->lowest || start >= end) {
		table->rows.count = first;
		table->statements.count = machine->live_statements;
		return NULL;
	}
	machine->live_statements = table->statements.count;
	TRY(vector_push(&table->sequence_ends, table->rows.count));
	return ranges_add(&table->sequences, start, end - start, (uint32_t)sequence);
}

static struct error *run_extended(struct line_machine *machine, struct cursor *program)
{
	struct cursor operands = cursor_part(program, cursor_uleb(program));
	uint8_t operation = cursor_u8(&operands);

	if (operation == DW_LNE_set_address)
		machine->row.address = read_sized(&operands, (unsigned)cursor_left(&operands));
	return operation == DW_LNE_end_sequence ? end_sequence(machine) : NULL;
}

static struct error *run_standard(struct line_machine *machine, struct cursor *program,
				  uint8_t operation)
{
	struct line_row *row = &machine->row;

	switch (operation) {
	case 0:
		return run_extended(machine, program);
	case DW_LNS_copy:
		return add_row(machine);
	case DW_LNS_advance_pc:
		row->address += cursor_uleb(program) * machine->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_sleb(program);
		break;
	case DW_LNS_set_file:
		row->file = (uint32_t)cursor_uleb(program);
		break;
	case DW_LNS_negate_stmt:
		machine->is_statement = !machine->is_statement;
		break;
	case DW_LNS_const_add_pc:
		row->address +=
			(uint64_t)((UINT8_MAX - machine->first_special) / machine->line_range) *
			machine->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(program);
		break;
	default:
		for (unsigned i = 0; i < machine->operand_counts[operation - 1]; i++)
			cursor_uleb(program);
	}
	return NULL;
}

static struct error *run_program(struct line_machine *machine, struct cursor program)
{
	while (cursor_left(&program) > 0) {
		uint8_t operation = cursor_u8(&program);

		if (operation < machine->first_special) {
			TRY(run_standard(machine, &program, operation));
			continue;
		}
		operation -= machine->first_special;
		machine->row.address +=
			(uint64_t)(operation / machine->line_range) * machine->instruction_size;
		machine->row.line +=
			(uint32_t)(machine->line_base + operation % machine->line_range);
		TRY(add_row(machine));
	}
	return NULL;
}

struct error *line_table_read(struct line_table *table, const struct unit *unit,
			      const struct dwarf_entry *root, uint64_t lowest)
{
	enum { LENGTH_SIZE_LIMIT = 12 };
	struct line_machine machine = { table, *unit, lowest, .row = FIRST_ROW };
	struct section_reader *lines = root->fields[FIELD_LINES].form ? unit->file->lines : NULL;
	uint64_t offset = root->fields[FIELD_LINES].number;
	struct cursor cursor = section_cursor(lines, offset, LENGTH_SIZE_LIMIT);
	uint64_t length = read_length(&cursor, &machine.format.offset_size);

	table->unit_folder = value_text(unit, root->fields[FIELD_FOLDER]);
	cursor = section_cursor(lines, offset + (machine.format.offset_size == 8 ? 12 : 4), length);
	TRY(read_header(&machine, &cursor));
	TRY(run_program(&machine, cursor));
	return ranges_index(&table->sequences);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
	const struct range *sequence = ranges_find(&table->sequences, address);

	if (!sequence)
		return NULL;
	/* Of functions that the linker has folded, only the first keeps its other entries. */
	while (sequence > table->sequences.list.items && sequence[-1].start == sequence->start &&
	       sequence[-1].end == sequence->end)
		sequence--;

	size_t low = sequence_start(table, sequence->value) + 1;
	size_t high = table->sequence_ends.items[sequence->value];

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->rows.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return &table->rows.items[low - 1];
}

static const char *path_join(const char *folder, const char *path, struct arena *arena)
{
	if (!path || path[0] == '/' || !folder || !*folder)
		return path;
	return arena_format(arena, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
			    path);
}

const char *line_table_path(struct line_table *table, uint64_t index, struct arena *arena)
{
	if (index >= table->files.count)
		return NULL;

	struct line_file *file = &table->files.items[index];
	const char *folder =
		file->folder < table->folders.count ? table->folders.items[file->folder] : NULL;

	if (!file->path) {
		file->path = path_join(folder, file->name, arena);
		if (file->folder != 0 || !folder) /* or else it was the unit's folder */
			file->path = path_join(table->unit_folder, file->path, arena);
	}
	return file->path;
}

void line_table_free(struct line_table *table)
{
	vector_free(&table->folders);
	vector_free(&table->files);
	vector_free(&table->rows);
	vector_free(&table->statements);
	vector_free(&table->sequence_ends);
	ranges_free(&table->sequences);
}
