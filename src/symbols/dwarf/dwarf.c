#include "symbols/dwarf/dwarf.h"

#include "base/text.h"
#include "symbols/dwarf/inlines.h"
#include "symbols/dwarf/line_table.h"
#include "symbols/dwarf/signature.h"
#include "symbols/dwarf/split.h"

/* What is known of a unit in which an address has fallen. */
struct unit_index {
	struct line_table lines;
	struct inlines inlines;
	uint16_t language;
	bool has_definitions;
	struct definitions definitions;
};

struct dwarf {
	struct dwarf_file file, shared;
	struct elf *shared_elf;
	struct split_files split;
	uint64_t lowest; /* the address of the first code */
	struct ranges units;
	VECTOR(struct unit_index *) indexes; /* by unit; NULL until it is needed */
	bool has_definitions;
	struct definitions definitions; /* of all units, in a small file */
	struct arena arena;
	struct output scratch;
};

static uint64_t lowest_code_address(const struct elf *elf)
{
	uint64_t lowest = UINT64_MAX;

	vector_each(section, &elf->sections)
		if ((section->flags & SHF_EXECINSTR) && section->address > 0)
			lowest = MIN(lowest, section->address);
	return lowest;
}

/* The roots are read since .debug_aranges is often absent, or lists only some of the units. */
static struct error *find_units(struct dwarf *dwarf)
{
	struct dwarf_entry root;

	TRY(dwarf_file_add_units(&dwarf->shared, 0, UINT64_MAX));
	TRY(dwarf_file_add_units(&dwarf->file, 0, UINT64_MAX));
	TRY(vector_extend(&dwarf->indexes, dwarf->file.units.count));
	vector_each(unit, &dwarf->file.units) {
		if ((unit->type == DW_UT_compile || unit->type == DW_UT_skeleton) &&
		    unit_read_root(unit, &root))
			TRY(entry_add_ranges(unit, &root, dwarf->lowest,
					     (uint32_t)(unit - dwarf->file.units.items),
					     &dwarf->units));
		unit_forget(unit);
	}
	return ranges_index(&dwarf->units);
}

struct dwarf *dwarf_open(struct elf *elf, const struct debug_search *search)
{
	struct dwarf *dwarf = elf_section(elf, ".debug_info") ? calloc(1, sizeof(*dwarf)) : NULL;

	if (!dwarf)
		return NULL;
	dwarf->shared_elf = search_shared_debug_file(search, elf);
	if (dwarf->shared_elf)
		search_spare_fd(search, dwarf->shared_elf);
	dwarf->shared = dwarf_file_of(dwarf->shared_elf, "");
	dwarf->file = dwarf_file_of(elf, "");
	dwarf->file.shared = &dwarf->shared;
	dwarf->split.search = search;
	dwarf->lowest = lowest_code_address(elf);
	if (!error_discard(find_units(dwarf)))
		return dwarf;
	dwarf_close(dwarf);
	return NULL;
}

static void unit_index_free(struct unit_index *index)
{
	line_table_free(&index->lines);
	inlines_free(&index->inlines);
	definitions_free(&index->definitions);
}

static struct error *read_unit(struct dwarf *dwarf, struct unit *unit, struct unit_index *index)
{
	struct dwarf_entry root;

	if (!unit_read_root(unit, &root))
		return NULL;
	TRY(line_table_read(&index->lines, unit, &root, dwarf->lowest));

	struct unit *split = root.fields[FIELD_SPLIT_NAME].form ?
				     split_files_find(&dwarf->split, unit, &root) :
				     NULL;

	if (split)
		unit_read_root(split, &root);
	index->language = (uint16_t)root.fields[FIELD_LANGUAGE].number;
	return inlines_read(&index->inlines, split ? split : unit, dwarf->lowest, &dwarf->scratch);
}

static struct unit_index *index_of(struct dwarf *dwarf, uint32_t number)
{
	struct unit_index **index = &dwarf->indexes.items[number];

	if (!*index && (*index = arena_new(&dwarf->arena, struct unit_index)) &&
	    error_discard(read_unit(dwarf, &dwarf->file.units.items[number], *index)))
		unit_index_free(*index);
	return *index;
}

static bool is_cxx(const struct unit_index *index)
{
	enum { CXX_17 = 0x2a, CXX_20 = 0x2b, CXX_23 = 0x3a };
	uint16_t language = index->language;

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
	       language == CXX_17 || language == CXX_20 || language == CXX_23;
}

/* An assembler writes an entry for each of a function's aliases. */
static void definitions_take(struct definitions *definitions, const struct unit_index *index)
{
	if (index && index->language != DW_LANG_Mips_Assembler)
		error_discard(definitions_add(definitions, &index->inlines, is_cxx(index)));
}

static bool is_small(const struct dwarf *dwarf)
{
	return dwarf->file.info->size <= DWARF_SMALL_SIZE;
}

struct definitions *dwarf_definitions(struct dwarf *dwarf, uint64_t address)
{
	const struct range *range = is_small(dwarf) ? NULL : ranges_find(&dwarf->units, address);
	struct unit_index *index = range ? index_of(dwarf, range->value) : NULL;

	if (index) {
		if (!index->has_definitions)
			definitions_take(&index->definitions, index);
		index->has_definitions = true;
		return &index->definitions;
	}
	for (uint32_t i = 0; is_small(dwarf) && !dwarf->has_definitions && i < dwarf->indexes.count;
	     i++)
		definitions_take(&dwarf->definitions, index_of(dwarf, i));
	dwarf->has_definitions = true;
	return &dwarf->definitions;
}

size_t dwarf_unit_count(const struct dwarf *dwarf)
{
	return dwarf->file.units.count;
}

bool dwarf_covers(const struct dwarf *dwarf, uint64_t address)
{
	return ranges_find(&dwarf->units, address) != NULL;
}

/* A C++ function with no linkage name gets its parameters here, if it needs them. */
static const struct inlined_call *call_named(struct dwarf *dwarf, struct unit_index *index,
					     uint32_t number, uint64_t address)
{
	struct inlined_call *call = inlines_call(&index->inlines, number);
	AUTO_OUTPUT struct output parameters = { 0 };

	if (call->is_judged || !call->name || !is_cxx(index) || text_after(call->name, "_Z"))
		return call;
	call->is_judged = true;
	if (!definitions_overload(dwarf_definitions(dwarf, address), call->name))
		return call;
	signature_write(index->inlines.unit,
			(struct dwarf_value){ call->origin_form, call->origin }, &parameters);

	const char *whole =
		arena_format(&dwarf->arena, "%s%s", call->name, output_string(&parameters));

	call->is_overloaded = whole != NULL;
	call->name = whole ? whole : call->name;
	return call;
}

/* If there is no room for all the calls, the innermost are left out. */
static size_t fill_lines(struct dwarf *dwarf, struct unit_index *index, const struct line_row *row,
			 uint64_t address, struct source_line *lines, size_t capacity)
{
	uint32_t call = inlines_find(&index->inlines, address);
	const struct inlined_call *calls = index->inlines.calls.items;
	uint32_t file = row->file, line = row->line;
	size_t left = 1, count = 0;

	for (uint32_t at = call; at != NO_ID; at = calls[at].caller)
		left++;
	for (; call != NO_ID; call = calls[call].caller, left--) {
		if (left <= capacity && call_named(dwarf, index, call, address)->name)
			lines[count++] = (struct source_line){
				calls[call].name,
				line_table_path(&index->lines, file, &dwarf->arena), line,
				calls[call].start_line, calls[call].is_overloaded
			};
		file = calls[call].file;
		line = calls[call].line;
	}
	lines[count] =
		(struct source_line){ NULL, line_table_path(&index->lines, file, &dwarf->arena),
				      line, inlines_start_line(&index->inlines, address) };
	return count + 1;
}

size_t dwarf_lines(struct dwarf *dwarf, uint64_t address, struct source_line *lines,
		   size_t capacity)
{
	ranges_each_at(range, &dwarf->units, address) {
		struct unit_index *index = capacity > 0 ? index_of(dwarf, range->value) : NULL;
		const struct line_row *row = index ? line_table_find(&index->lines, address) : NULL;

		if (row)
			return fill_lines(dwarf, index, row, address, lines, capacity);
	}
	return 0;
}

static bool is_c(const struct unit_index *index)
{
	enum { C_17 = 0x2c, C_23 = 0x3e };
	uint16_t language = index->language;

	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == C_17 || language == C_23;
}

struct error *dwarf_parameters(struct dwarf *dwarf, uint64_t address, struct parameters *parameters,
			       bool *found)
{
	const struct range *range = ranges_find(&dwarf->units, address);
	struct unit_index *index = range ? index_of(dwarf, range->value) : NULL;
	const struct range *function =
		index ? ranges_find(&index->inlines.functions, address) : NULL;

	if (!function || !(is_c(index) || is_cxx(index)))
		return NULL;
	return unit_parameters(index->inlines.unit, index->inlines.unit->offset + function->value,
			       parameters, found);
}

static bool path_ends_with(const char *path, const char *end)
{
	return path && text_ends_with(path, end) &&
	       (strlen(path) == strlen(end) || path[strlen(path) - strlen(end) - 1] == '/');
}

static struct error *statements_add(struct dwarf *dwarf, uint32_t unit, struct line_table *table,
				    const char *file, struct address_list *list)
{
	CLEANUP(id_map_free) struct id_map copies = { 0 };

	vector_each(row, &table->statements) {
		if (!path_ends_with(line_table_path(table, row->file, &dwarf->arena), file))
			continue;
		struct unit_index *index = index_of(dwarf, unit);

		TRY_ALLOCATE(index);
		const struct range *function = ranges_find(&index->inlines.functions, row->address);
		uint64_t copy = id_pair(function ? function->value : 0,
					inlines_find(&index->inlines, row->address));
		bool is_new = id_map_get(&copies, copy) == NO_ID;

		/* The linker gives the units that share an inline function one copy of it. */
		vector_each(known, &list->addresses)
			is_new &= *known != row->address;
		TRY(id_map_set(&copies, copy, 0));
		if (is_new)
			TRY(vector_push(&list->addresses, row->address));
	}
	return NULL;
}

struct error *dwarf_line_addresses(struct dwarf *dwarf, const char *file, uint32_t line,
				   struct address_list *list)
{
	for (uint32_t i = 0; i < dwarf->file.units.count; i++) {
		CLEANUP(line_table_free) struct line_table table = { .wanted_line = line };
		struct unit *unit = &dwarf->file.units.items[i];
		struct dwarf_entry root;

		if ((unit->type != DW_UT_compile && unit->type != DW_UT_skeleton) ||
		    !unit_read_root(unit, &root))
			continue;
		TRY(line_table_read(&table, unit, &root, dwarf->lowest));
		TRY(statements_add(dwarf, i, &table, file, list));
	}
	return NULL;
}

void dwarf_close(struct dwarf *dwarf)
{
	if (!dwarf)
		return;
	vector_each(index, &dwarf->indexes)
		if (*index)
			unit_index_free(*index);
	vector_free(&dwarf->indexes);
	definitions_free(&dwarf->definitions);
	ranges_free(&dwarf->units);
	split_files_free(&dwarf->split);
	dwarf_file_free(&dwarf->file);
	dwarf_file_free(&dwarf->shared);
	elf_close(dwarf->shared_elf);
	arena_free(&dwarf->arena);
	output_free(&dwarf->scratch);
	free(dwarf);
}
