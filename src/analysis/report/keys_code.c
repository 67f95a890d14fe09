/* The keys that say what code was running. With --children they apply to callers as well. */
#include "analysis/report/code_names.h"
#include "analysis/report/report.h"

static void dso_write(const struct cell *cell, struct output *output)
{
	name_write_dso(cell->frame_key->location.dso, cell_options(cell), output);
}

static void symbol_write(const struct cell *cell, struct output *output)
{
	if (!cell->bare)
		name_write_mark(&cell->frame_key->location, cell->entry->cpu_mode, output);
	name_write_function(cell->frame_key->function->name, cell_is_whole(cell), output);
	if (!cell->bare && cell->frame_key->function->kind == FUNCTION_INLINED)
		output_text(output, " (inlined)");
}

static void offset_write(const struct cell *cell, struct output *output)
{
	if (!cell->bare)
		name_write_mark(&cell->frame_key->location, cell->entry->cpu_mode, output);
	name_write_offset(cell->frame_key, cell_is_whole(cell), output);
}

static void line_write(const struct cell *cell, struct output *output)
{
	name_write_line(cell->frame_key, cell_options(cell), cell_is_whole(cell), output);
}

static void file_write(const struct cell *cell, struct output *output)
{
	name_write_file(cell->frame_key->file, cell_options(cell), output);
}

static uint64_t size_number(const struct cell *cell)
{
	return cell->frame_key->function->size;
}

static void size_write(const struct cell *cell, struct output *output)
{
	if (size_number(cell))
		output_decimal(output, size_number(cell), 0);
	else
		output_text(output, "unknown");
}

const struct key code_keys[] = {
	{ "dso", "Shared Object", .group_keys = GROUP_KEY_DSO, .write = dso_write },
	{ "symbol", "Symbol", .flags = KEY_RAGGED | KEY_MARKED, .group_keys = GROUP_KEY_FUNCTION,
	  .write = symbol_write },
	{ "srcline", "Source:Line", .flags = KEY_RAGGED, .group_keys = GROUP_KEY_LINE,
	  .write = line_write },
	{ "srcfile", "Source File", .flags = KEY_RAGGED, .group_keys = GROUP_KEY_FILE,
	  .write = file_write },
	{ "symbol_size", "Symbol size", KEY_FALLING, .flags = KEY_RIGHT,
	  .group_keys = GROUP_KEY_FUNCTION, .number = size_number, .write = size_write },
	{ "symoff", "Symbol Offset", .flags = KEY_RAGGED | KEY_MARKED,
	  .group_keys = GROUP_KEY_FUNCTION | GROUP_KEY_ADDRESS, .write = offset_write },
	{ 0 },
};
