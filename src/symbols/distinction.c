#include "symbols/distinction.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/folding.h"

enum verdict { PLAIN, OVERLOADED, UP_TO_THE_UNIT };

static struct error *functions_index(struct distinctions *distinctions,
				     const struct symbol_table *table)
{
	enum { AT_ONCE = 32 };

	section_whole(table->strings); /* one read, in place of one for each block */
	for (uint32_t next = 0; next < table->count;) {
		struct {
			const char *name;
			struct overloads *index;
		} functions[AT_ONCE];
		size_t count = 0;

		/* The names are in no order, so their cache misses are made to overlap. */
		for (; next < table->count && count < AT_ONCE; next++) {
			struct elf_symbol symbol = symbol_table_get(table, next);

			if (symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC)
				continue;
			functions[count].name = section_text(table->strings, symbol.name);
			functions[count].index = symbol.section == SHN_UNDEF ?
							 &distinctions->imports :
							 &distinctions->overloads;
			__builtin_prefetch(functions[count++].name);
		}
		for (size_t i = 0; i < count; i++) {
			if (functions[i].name && *functions[i].name)
				TRY(overloads_add(functions[i].index, functions[i].name));
		}
	}
	return NULL;
}

/* A PLT stub has the name of a function that another object defines, so those are indexed too. */
static struct error *overloads_index(struct distinctions *distinctions)
{
	vector_each(table, &distinctions->symbols->tables)
		TRY(functions_index(distinctions, table));
	return NULL;
}

static enum verdict verdict_find(struct distinctions *distinctions, const char *name)
{
	if (!demangle_has_parameters(name))
		return PLAIN;
	if (!distinctions->has_overloads)
		error_discard(overloads_index(distinctions));
	distinctions->has_overloads = true;

	struct namesakes found = overloads_find(&distinctions->overloads, name);

	if (found.has_other)
		return OVERLOADED;
	if (text_ends_with(name, "@plt"))
		return overloads_find(&distinctions->imports, name).has_other ? OVERLOADED : PLAIN;

	struct dwarf *dwarf = distinctions->small_dwarf(distinctions);

	if (dwarf)
		return definitions_overload(dwarf_definitions(dwarf, 0), name) ? OVERLOADED : PLAIN;
	/* A function must have one name, whether it is called or inlined. */
	return found.has_same ? PLAIN : UP_TO_THE_UNIT;
}

static enum verdict verdict_of(struct distinctions *distinctions, const char *name)
{
	if (!text_after(name, "_Z"))
		return PLAIN;

	uint32_t verdict = id_map_get(&distinctions->overloaded_by_name, (uintptr_t)name);

	if (verdict == NO_ID) {
		verdict = verdict_find(distinctions, name);
		error_discard(
			id_map_set(&distinctions->overloaded_by_name, (uintptr_t)name, verdict));
	}
	return (enum verdict)verdict;
}

/* How many C and C++ sources the symbol table lists, besides those of the start-up code. */
static size_t source_count(const struct elf_symbols *symbols)
{
	size_t count = 0;

	vector_each(table, &symbols->tables) {
		for (uint32_t i = 0; i < table->count; i++) {
			struct elf_symbol symbol = symbol_table_get(table, i);
			const char *name =
				symbol.type == STT_FILE ? symbol_table_name(table, &symbol) : NULL;

			count += name && strstr(name, ".c") && !text_equal(name, "crtstuff.c");
		}
	}
	return count;
}

/* The start-up code, whose global names begin with '_', never has debug information. */
static bool dwarf_is_complete(struct distinctions *distinctions, const struct dwarf *dwarf)
{
	struct elf_symbol symbol;

	if (distinctions->is_coverage_known)
		return distinctions->is_covered;
	distinctions->is_coverage_known = true;
	if (source_count(distinctions->symbols) > dwarf_unit_count(dwarf))
		return false;
	vector_each(range, &distinctions->symbols->ranges.list) {
		const char *name = elf_symbols_get(distinctions->symbols, range, &symbol);

		if (name && symbol.type == STT_FUNC && symbol.binding != STB_LOCAL &&
		    name[0] != '_' && !dwarf_covers(dwarf, symbol.address))
			return false;
	}
	return distinctions->is_covered = true;
}

static const char *folded_find(struct distinctions *distinctions, const struct symbol *symbol)
{
	CLEANUP(folding_free) struct folding folding = { 0 };
	AUTO_OUTPUT struct output lines = { 0 };

	if (error_discard(folding_gather(&folding, distinctions->symbols, symbol)) ||
	    folding.members.count < 2)
		return NULL;

	size_t count = folding_judge(&folding, distinctions->elf);
	/* System libraries are full of aliases, which are no reason to read a separate debug file.
	 */
	struct dwarf *dwarf = count > 1 || elf_section(distinctions->elf, ".debug_info") ?
				      distinctions->small_dwarf(distinctions) :
				      NULL;

	if (dwarf)
		count = folding_confirm(&folding, dwarf_definitions(dwarf, 0),
					dwarf_is_complete(distinctions, dwarf));
	vector_each(member, &folding.members)
		if (count > 1 && member->is_function)
			output_format(&lines, "%c%.*s\n",
				      verdict_of(distinctions, member->name) == OVERLOADED ? '+' :
											     '-',
				      (int)strcspn(member->name, "\n"), member->name);
	return count > 1 ? arena_text(&distinctions->arena, output_string(&lines)) : NULL;
}

static bool has_twin(const struct ranges *ranges, uint64_t start)
{
	const struct range *range = ranges_find(ranges, start);

	return range && range > ranges->list.items && range[-1].start == start;
}

void distinctions_of_symbol(struct distinctions *distinctions, struct symbol *symbol)
{
	symbol->is_overloaded = verdict_of(distinctions, symbol->name) == OVERLOADED;

	uint32_t id = id_map_get(&distinctions->folded_by_start, symbol->start);

	if (id != NO_ID) {
		symbol->folded = distinctions->folded.items[id];
	} else if (has_twin(&distinctions->symbols->ranges, symbol->start)) {
		symbol->folded = folded_find(distinctions, symbol);
		id = (uint32_t)distinctions->folded.count;
		if (!error_discard(vector_push(&distinctions->folded, symbol->folded)))
			error_discard(
				id_map_set(&distinctions->folded_by_start, symbol->start, id));
	}
}

bool distinctions_of_inlined(struct distinctions *distinctions, const char *name,
			     struct dwarf *dwarf, uint64_t address)
{
	enum verdict verdict = verdict_of(distinctions, name);

	return verdict == UP_TO_THE_UNIT ?
		       definitions_overload(dwarf_definitions(dwarf, address), name) :
		       verdict == OVERLOADED;
}

void distinctions_forget(struct distinctions *distinctions)
{
	overloads_free(&distinctions->overloads);
	overloads_free(&distinctions->imports);
	id_map_free(&distinctions->overloaded_by_name);
	id_map_free(&distinctions->folded_by_start);
	vector_free(&distinctions->folded);
	*distinctions = (struct distinctions){ .arena = distinctions->arena };
}

void distinctions_free(struct distinctions *distinctions)
{
	distinctions_forget(distinctions);
	arena_free(&distinctions->arena);
}
