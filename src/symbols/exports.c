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

		if (symbol.section == SHN_UNDEF || symbol.name > strings.size - length ||
		    memcmp(strings.data + symbol.name, prefix, length) != 0)
			continue;

		const char *name = symbol_table_name(&table, &symbol);

		if (name && !visit(context, name, symbol.address, symbol.size))
			return;
	}
}

static uint32_t word_at(struct elf_section *section, uint64_t index)
{
	struct cursor cursor =
		section_cursor(elf_reader(section), index * sizeof(uint32_t), sizeof(uint32_t));

	return cursor_u32(&cursor);
}

/* Symbols' indexes. */
struct candidates {
	uint64_t start, end;
};

/* The name's chain in .gnu.hash, or else all. Node has 75,000, and runs on while they are read. */
static struct candidates candidates_of(const struct symbol_table *table, const char *name)
{
	enum { BUCKET_COUNT, FIRST_SYMBOL, FILTER_SIZE, HEADER_WORDS = 4, ENDS_CHAIN = 1 };
	struct elf_section *section = elf_section_of_type(table->elf, SHT_GNU_HASH);
	uint32_t bucket_count = word_at(section, BUCKET_COUNT), hash = 5381;

	if (!bucket_count)
		return (struct candidates){ 0, table->count };
	for (; *name; name++)
		hash = hash * 33 + (uint8_t)*name;

	uint64_t filter_words = (uint64_t)word_at(section, FILTER_SIZE) << table->elf->is_64;
	uint64_t buckets = HEADER_WORDS + filter_words, first = word_at(section, FIRST_SYMBOL);
	uint64_t start = word_at(section, buckets + hash % bucket_count), last = start;

	if (!start || start < first)
		return (struct candidates){ 0 };
	while (last < table->count &&
	       !(word_at(section, buckets + bucket_count + last - first) & ENDS_CHAIN))
		last++;
	return (struct candidates){ start, last + 1 };
}

bool object_find_export(struct object *object, const char *name, uint64_t *address)
{
	LOCKED(object);
	struct symbol_table table = exports_of(object);
	struct candidates candidates = candidates_of(&table, name);

	for (uint64_t i = candidates.start; i < candidates.end; i++) {
		struct elf_symbol symbol = symbol_table_get(&table, i);
		const char *found =
			symbol.section != SHN_UNDEF ? symbol_table_name(&table, &symbol) : NULL;

		if (found && strcmp(found, name) == 0) {
			*address = symbol.address;
			return true;
		}
	}
	return false;
}
