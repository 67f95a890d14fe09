/* The symbols that a binary exports, its variables too. They outlast stripping. */
#include "symbols/elf_symbols.h"
#include "symbols/object.h"
#include "symbols/private.h"

static struct symbol_table exports_of(struct object *object)
{
	struct binary *binary = object_binary(object);
	struct elf *elf = binary ? binary_elf(binary) : NULL;

	return symbol_table_of(elf, elf ? elf_section_of_type(elf, SHT_DYNSYM) : NULL);
}

void object_each_export(struct object *object, const char *prefix,
			bool (*visit)(void *context, const char *name, uint64_t address,
				      uint64_t size),
			void *context)
{
	LOCKED(object);
	struct symbol_table table = exports_of(object);
	struct bytes strings = table.strings ? section_whole(table.strings) : (struct bytes){ 0 };
	size_t length = strlen(prefix);

	/* Nearly every binary that is asked has no such name, and this shows it at once. */
	if (strings.size == 0 || !memmem(strings.data, strings.size, prefix, length))
		return;
	for (uint32_t i = 0; i < table.count; i++) {
		struct elf_symbol symbol = symbol_table_get(&table, i);
		const char *name =
			symbol.section != SHN_UNDEF ? symbol_table_name(&table, &symbol) : NULL;

		if (name && strncmp(name, prefix, length) == 0 &&
		    !visit(context, name, symbol.address, symbol.size))
			return;
	}
}

struct search {
	const char *name;
	uint64_t *address;
	bool is_found;
};

static bool search_visit(void *context, const char *name, uint64_t address, UNUSED uint64_t size)
{
	struct search *search = context;

	search->is_found = strcmp(name, search->name) == 0;
	if (search->is_found)
		*search->address = address;
	return !search->is_found;
}

bool object_find_export(struct object *object, const char *name, uint64_t *address)
{
	struct search search = { name, address };

	object_each_export(object, name, search_visit, &search);
	return search.is_found;
}
