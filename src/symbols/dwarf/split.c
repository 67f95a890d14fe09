#include "symbols/dwarf/split.h"

#include "base/text.h"

/* The columns of a package's index. */
enum {
	PART_INFO = 1,
	PART_ABBREVIATIONS = 3,
	PART_STRING_OFFSETS = 6,
	PART_RANGES = 8,
	PART_COUNT
};

struct split_file {
	struct elf *elf; /* NULL if it is a part of the package */
	struct dwarf_file dwarf;
};

static void split_file_close(struct split_file *file)
{
	if (!file)
		return;
	dwarf_file_free(&file->dwarf);
	elf_close(file->elf);
	free(file);
}
DEFINE_CLEANUP(struct split_file, split_file_close)

/* Where in each of the package's sections the unit's own part starts. */
static bool find_parts(struct elf *package, uint64_t id, uint64_t parts[PART_COUNT])
{
	struct cursor index = elf_cursor(elf_section(package, ".debug_cu_index"));

	cursor_u32(&index); /* the version */

	uint64_t column_count = cursor_u32(&index);

	cursor_u32(&index); /* the number of units */

	uint64_t slot_count = cursor_u32(&index), row = 0;
	struct cursor ids = cursor_part(&index, slot_count * sizeof(uint64_t));
	struct cursor rows = cursor_part(&index, slot_count * sizeof(uint32_t));

	while (cursor_left(&ids) > 0 && row == 0) {
		row = cursor_u32(&rows);
		row = cursor_u64(&ids) == id ? row : 0;
	}

	struct cursor columns = cursor_part(&index, column_count * sizeof(uint32_t));

	cursor_take_array(&index, row - 1, column_count * sizeof(uint32_t));
	while (cursor_left(&columns) > 0) {
		uint32_t part = cursor_u32(&columns), offset = cursor_u32(&index);

		if (part < PART_COUNT)
			parts[part] = offset;
	}
	return row > 0 && !index.failed;
}

/* A split unit names no bases: its tables start right after their headers. */
static void attach(struct unit *unit, const struct unit *skeleton, const struct dwarf_entry *root,
		   const uint64_t parts[PART_COUNT])
{
	uint64_t length_size = unit->offset_size == 8 ? 12 : 4;
	bool is_old = unit->version < 5;

	unit->skeleton = skeleton;
	unit->has_bases = true;
	unit->low_address = skeleton->low_address;
	unit->abbreviation_offset += parts[PART_ABBREVIATIONS];
	unit->string_base = parts[PART_STRING_OFFSETS] + (is_old ? 0 : length_size + 4);
	unit->range_base = is_old ? root->fields[FIELD_SPLIT_RANGE_BASE].number :
				    parts[PART_RANGES] + length_size + 8;
}

static struct unit *find_unit(struct dwarf_file *dwarf, const uint64_t *parts,
			      const struct unit *skeleton, const struct dwarf_entry *root)
{
	static const uint64_t whole[PART_COUNT];
	struct dwarf_entry own_root;

	if (error_discard(dwarf_file_add_units(dwarf, parts ? parts[PART_INFO] : 0,
					       parts ? parts[PART_INFO] + 1 : UINT64_MAX)))
		return NULL;
	vector_each(unit, &dwarf->units) {
		attach(unit, skeleton, root, parts ? parts : whole);
		if (unit->type != DW_UT_split_type && unit_read_root(unit, &own_root) &&
		    unit->split_id == skeleton->split_id)
			return unit;
	}
	return NULL;
}

/* GCC gives each type unit a section of the same name, ahead of the compile unit's. */
static struct section_reader *last_info(struct elf *elf, struct section_reader *first)
{
	struct section_reader *last = first;

	vector_each(section, &elf->sections)
		if (section->reader.size > 0 && text_equal(section->name, ".debug_info.dwo"))
			last = &section->reader;
	return last;
}

/* Takes the file. With `parts`, it is the package, and the unit is the one that they lead to. */
static struct unit *take_unit(struct split_files *files, struct elf *elf, const uint64_t *parts,
			      const struct unit *skeleton, const struct dwarf_entry *root)
{
	AUTO(elf_close) struct elf *owned = parts ? NULL : elf;
	AUTO(split_file_close) struct split_file *file = elf ? malloc(sizeof(*file)) : NULL;

	if (!file)
		return NULL;
	*file = (struct split_file){ TAKE(owned), dwarf_file_of(elf, ".dwo") };
	file->dwarf.info = last_info(elf, file->dwarf.info);
	search_spare_fd(files->search, elf);

	struct unit *unit = find_unit(&file->dwarf, parts, skeleton, root);

	if (!unit || error_discard(vector_push(&files->opened, file)))
		return NULL;
	file = NULL;
	return unit;
}

static struct unit *find_in_package(struct split_files *files, const struct unit *skeleton,
				    const struct dwarf_entry *root)
{
	uint64_t parts[PART_COUNT] = { 0 };
	struct path name, path;

	path_format(&name, "%s.dwp", text_base_name(files->search->path));
	for (int i = 0; i < BESIDE_COUNT && !files->package && !files->package_sought; i++)
		files->package = elf_open(path_beside(&path, files->search, i, name.text));
	files->package_sought = true;
	return find_parts(files->package, skeleton->split_id, parts) ?
		       take_unit(files, files->package, parts, skeleton, root) :
		       NULL;
}

struct unit *split_files_find(struct split_files *files, const struct unit *skeleton,
			      const struct dwarf_entry *root)
{
	const struct debug_search *search = files->search;
	const char *name = value_text(skeleton, root->fields[FIELD_SPLIT_NAME]);
	const char *folder = value_text(skeleton, root->fields[FIELD_FOLDER]);
	struct unit *unit = find_in_package(files, skeleton, root);
	struct path path;

	if (unit || !name)
		return unit;
	path_format(&path, "%s%s/%s", search->root,
		    name[0] == '/' ? "" :
		    folder	   ? folder :
				     ".",
		    name);
	unit = take_unit(files, elf_open(path.text), NULL, skeleton, root);
	for (int i = 0; i < BESIDE_COUNT && !unit; i++)
		unit = take_unit(files,
				 elf_open(path_beside(&path, search, i, text_base_name(name))),
				 NULL, skeleton, root);
	return unit;
}

void split_files_free(struct split_files *files)
{
	vector_each(file, &files->opened)
		split_file_close(*file);
	vector_free(&files->opened);
	elf_close(files->package);
}
