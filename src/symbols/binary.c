#include "symbols/binary.h"

#include "base/arena.h"
#include "base/id_map.h"
#include "base/text.h"
#include "symbols/distinction.h"
#include "symbols/elf_symbols.h"
#include "symbols/go_table.h"
#include "symbols/plt.h"

enum { EMBEDDED_SIZE_LIMIT = 256 * 1024 * 1024, GENERAL_RELOCATIONS_PRELOAD_LIMIT = 64 * 1024 };

struct binary {
	struct debug_search search;
	struct elf *elf, *debug, *embedded;
	struct elf_symbols symbols;
	struct go_table go;
	struct dwarf *dwarf;
	struct distinctions distinctions;
	bool debug_sought, debug_requested, symbols_read, go_read, dwarf_read;

	struct id_map stub_by_address;
	VECTOR(char *) stub_names;
};

struct binary *binary_open(struct elf *elf, const struct debug_search *search)
{
	struct binary *binary = calloc(1, sizeof(*binary));

	if (binary)
		*binary = (struct binary){ .search = *search, .elf = elf };
	else
		elf_close(elf);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	vector_each(name, &binary->stub_names)
		free(*name);
	vector_free(&binary->stub_names);
	id_map_free(&binary->stub_by_address);
	distinctions_free(&binary->distinctions);
	dwarf_close(binary->dwarf);
	elf_symbols_free(&binary->symbols);
	elf_close(binary->embedded);
	elf_close(binary->debug);
	elf_close(binary->elf);
	free(binary);
}

struct elf *binary_elf(struct binary *binary)
{
	return binary->elf;
}

static bool is_preloaded(const struct elf_section *section)
{
	static const char *const prefixes[] = { ".eh_frame", ".gnu_debug",   ".rela.plt",
						".rel.plt",  ".debug_frame", ".zdebug_frame",
						".comment",  ".dynamic" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_after(section->name, prefixes[i]))
			return true;
	if (section->type == SHT_RELA || section->type == SHT_REL)
		return section->size <= GENERAL_RELOCATIONS_PRELOAD_LIMIT;
	return section->type == SHT_SYMTAB || section->type == SHT_DYNSYM ||
	       section->type == SHT_STRTAB || plt_is_section(section) ||
	       go_table_is_section(section);
}

static void preload(struct elf *elf)
{
	vector_each(section, &elf->sections)
		if (is_preloaded(section))
			section_whole(&section->reader);
}

static struct elf *debug_file(struct binary *binary)
{
	if (!binary->debug_sought) {
		binary->debug_sought = true;
		binary->debug = search_debug_file(&binary->search, binary->elf);
		if (binary->debug)
			search_spare_fd(&binary->search, binary->debug);
	}
	return binary->debug;
}

/* Gives whether a debug file came. What was handed out before stays valid. */
static bool debug_file_download(struct binary *binary)
{
	if (binary->debug_requested || !search_can_download(&binary->search) ||
	    elf_section(binary->elf, ".debug_info") || debug_file(binary))
		return false;
	binary->debug_requested = true;
	binary->debug = search_download_debug_file(&binary->search, binary->elf);
	if (!binary->debug)
		return false;
	search_spare_fd(&binary->search, binary->debug);
	distinctions_forget(&binary->distinctions);
	elf_symbols_free(&binary->symbols);
	binary->symbols.has_local_functions = binary->symbols_read = binary->dwarf_read = false;
	return true;
}

static const struct go_table *go_table(struct binary *binary)
{
	if (!binary->go_read) {
		binary->go_read = true;
		go_table_open(&binary->go, binary->elf);
	}
	return &binary->go;
}

uint64_t binary_preload_size(struct binary *binary)
{
	uint64_t size = 0;

	vector_each(section, &binary->elf->sections)
		if (is_preloaded(section))
			size += section->reader.size;
	return size;
}

void binary_preload(struct binary *binary)
{
	preload(binary->elf);
	go_table(binary);
}

uint64_t binary_preload_rest(struct binary *binary, uint64_t max_size)
{
	uint64_t size = 0;

	vector_each(segment, &binary->elf->segments)
		if (segment->type == PT_LOAD && (segment->flags & PF_X) &&
		    segment->reader.size <= max_size - size)
			size += section_whole(&segment->reader).size;
	vector_each(section, &binary->elf->sections)
		if (!(section->flags & SHF_ALLOC) && !section->reader.whole &&
		    section->reader.size <= max_size - size)
			size += section_whole(&section->reader).size;
	return size;
}

void binary_preload_debug_file(struct binary *binary, const char *root)
{
	struct debug_search inside = { .root = root, .path = binary->search.path };

	if (binary->debug_sought || elf_section_of_type(binary->elf, SHT_SYMTAB))
		return;
	binary->debug = search_debug_file(&inside, binary->elf);
	if (binary->debug) {
		binary->debug_sought = true;
		preload(binary->debug);
		search_spare_fd(&binary->search, binary->debug);
	}
}

/* MiniDebugInfo: a compressed ELF file with the function symbols that .dynsym lacks. */
static struct elf *open_embedded(struct elf *elf)
{
	struct bytes packed = section_whole(elf_reader(elf_section(elf, ".gnu_debugdata")));
	size_t size = 0;
	AUTO_FREE uint8_t *buffer =
		packed.data ? xz_decompress(packed, EMBEDDED_SIZE_LIMIT, &size) : NULL;
	struct elf *embedded = buffer ? elf_open_memory((struct bytes){ buffer, size }) : NULL;

	if (embedded)
		embedded->buffer = TAKE(buffer);
	return embedded;
}

/* The file that has the full symbol table, or NULL. */
static struct elf *find_full_table(struct binary *binary)
{
	if (elf_section_of_type(binary->elf, SHT_SYMTAB) &&
	    !elf_section(binary->elf, ".gnu_debuglink"))
		return binary->elf;
	if (elf_section_of_type(debug_file(binary), SHT_SYMTAB))
		return binary->debug;
	if (elf_section_of_type(binary->elf, SHT_SYMTAB))
		return binary->elf;
	if (!binary->embedded)
		binary->embedded = open_embedded(binary->elf);
	return binary->embedded;
}

static struct error *read_symbols(struct binary *binary)
{
	struct elf *full = find_full_table(binary);

	TRY(elf_symbols_add(&binary->symbols, full, SHT_SYMTAB));
	/* `strip -x` leaves a table with only the global names. */
	if (full == binary->elf && !binary->symbols.has_local_functions)
		TRY(elf_symbols_add(&binary->symbols, debug_file(binary), SHT_SYMTAB));
	TRY(elf_symbols_add(&binary->symbols, binary->elf, SHT_DYNSYM));
	return elf_symbols_index(&binary->symbols, binary->elf);
}

static const struct elf_symbols *symbols_of(struct binary *binary)
{
	if (!binary->symbols_read) {
		binary->symbols_read = true;
		if (error_discard(read_symbols(binary)))
			elf_symbols_free(&binary->symbols);
	}
	return &binary->symbols;
}

static bool is_stripped(struct binary *binary)
{
	return !elf_section_of_type(binary->elf, SHT_SYMTAB) ||
	       !symbols_of(binary)->has_local_functions;
}

static const char *stub_name(struct binary *binary, const struct plt_stub *stub)
{
	uint32_t id = id_map_get(&binary->stub_by_address, stub->address);

	if (id != NO_ID)
		return binary->stub_names.items[id];

	const char *target = stub->target ?
				     stub->target :
				     elf_symbols_find_indirect(symbols_of(binary), stub->resolver);
	AUTO_FREE char *name =
		target ? text_format("%.*s@plt", (int)strcspn(target, "@"), target) : NULL;

	id = (uint32_t)binary->stub_names.count;
	if (!name || error_discard(vector_push(&binary->stub_names, name)))
		return NULL;
	error_discard(id_map_set(&binary->stub_by_address, stub->address, id));
	return TAKE(name);
}

struct symbol binary_symbol(struct binary *binary, uint64_t address)
{
	struct plt_stub stub;

	if (plt_find(binary->elf, address, &stub)) {
		const char *name = stub_name(binary, &stub);

		return (struct symbol){ name, stub.address, stub.size,
					name ? NAME_FOUND : NAME_NO_SYMBOL };
	}

	struct symbol symbol = elf_symbols_find(symbols_of(binary), address);

	if (!symbol.name)
		symbol = go_table_symbol(go_table(binary), address);
	if (!symbol.name && is_stripped(binary) && debug_file_download(binary))
		symbol = elf_symbols_find(symbols_of(binary), address);
	if (!symbol.name && file_image_has_changed(&binary->elf->image))
		symbol.gap = NAME_FILE_CHANGED;
	else if (!symbol.name && binary->elf->damaged)
		symbol.gap = NAME_FILE_DAMAGED;
	return symbol;
}

static struct elf *dwarf_holder(struct binary *binary)
{
	return elf_section(binary->elf, ".debug_info") ? binary->elf : debug_file(binary);
}

bool binary_has_debug_info(struct binary *binary)
{
	return dwarf_holder(binary) != NULL;
}

struct dwarf *binary_dwarf(struct binary *binary)
{
	if (!binary->dwarf_read) {
		binary->dwarf_read = true;
		binary->dwarf = dwarf_open(dwarf_holder(binary), &binary->search);
	}
	return binary->dwarf;
}

void binary_settle(struct binary *binary)
{
	symbols_of(binary);
	go_table(binary);
	dwarf_holder(binary);
}

static struct dwarf *small_dwarf(struct distinctions *distinctions)
{
	struct binary *binary = CONTAINER_OF(distinctions, struct binary, distinctions);
	struct section_reader *info = elf_reader(elf_section(dwarf_holder(binary), ".debug_info"));

	return info && info->size <= DWARF_SMALL_SIZE ? binary_dwarf(binary) : NULL;
}

static struct distinctions *distinctions_of(struct binary *binary)
{
	binary->distinctions.elf = binary->elf;
	binary->distinctions.symbols = symbols_of(binary);
	binary->distinctions.small_dwarf = small_dwarf;
	return &binary->distinctions;
}

void binary_distinguish(struct binary *binary, struct symbol *symbol)
{
	distinctions_of_symbol(distinctions_of(binary), symbol);
}

size_t binary_lines(struct binary *binary, uint64_t address, struct source_line *lines,
		    size_t capacity)
{
	if (search_wants_lines(&binary->search) && !go_table(binary)->function_count)
		debug_file_download(binary);

	struct dwarf *dwarf = binary_dwarf(binary);
	size_t count = dwarf ? dwarf_lines(dwarf, address, lines, capacity) : 0;

	for (size_t i = 0; i + 1 < count; i++)
		lines[i].is_overloaded |= distinctions_of_inlined(
			distinctions_of(binary), lines[i].function, dwarf, address);
	return count ? count : go_table_lines(go_table(binary), address, lines, capacity);
}

struct elf_section *binary_debug_frame(struct binary *binary)
{
	struct elf_section *section = elf_section(binary->elf, ".debug_frame");

	if (!section && !elf_section(binary->elf, ".eh_frame") && !go_table(binary)->function_count)
		debug_file_download(binary);
	return section ? section : elf_section(debug_file(binary), ".debug_frame");
}

bool binary_go_frame(struct binary *binary, uint64_t address, struct go_frame *frame)
{
	return go_table_frame(go_table(binary), address, frame);
}

bool binary_is_resolver(struct binary *binary, const char *name, uint64_t address)
{
	const struct elf_symbols *symbols = symbols_of(binary);
	struct elf_symbol symbol;

	ranges_each_at(range, &symbols->ranges, address) {
		const char *own = elf_symbols_get(symbols, range, &symbol);

		if (own && symbol.type == STT_GNU_IFUNC && text_equal(own, name))
			return true;
	}
	return false;
}

void binary_each_function(struct binary *binary,
			  bool (*visit)(void *context, const char *name, uint64_t address),
			  void *context)
{
	const struct elf_symbols *symbols = symbols_of(binary);
	const struct go_table *go = go_table(binary);
	struct elf_symbol symbol;

	vector_each(range, &symbols->ranges.list) {
		const char *name = elf_symbols_get(symbols, range, &symbol);

		if (name && symbol.type != STT_OBJECT && !visit(context, name, symbol.address))
			return;
	}
	for (uint32_t i = 0; i < go->function_count; i++) {
		struct symbol function = go_table_function(go, i);

		if (function.name && !visit(context, function.name, function.start))
			return;
	}
}
