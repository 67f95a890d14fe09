#include "session/answers.h"

#include "session/dso.h"
#include "symbols/symbol_name.h"

struct symbol symbol_ask(const struct location *location)
{
	uint64_t offset = location_instruction(location);

	if (ip_mark_name(location->offset))
		return (struct symbol){ .name = ip_mark_name(location->offset),
					.start = location->offset };
	if (!location->dso->object)
		return (struct symbol){ .start = location->offset, .gap = NAME_NO_MAPPING };
	struct symbol symbol =
		object_symbol(location->dso->object, offset, location_state_of(location)->epoch);
	if (!symbol.name && symbol.size == 0 &&
	    !dso_range(dso_state_of(location->dso), offset, &symbol.start, &symbol.size))
		symbol.start = location->offset;
	return symbol;
}

size_t lines_ask(const struct location *location, struct source_line lines[MAX_INLINED])
{
	struct object *object = location->dso->object;

	if (location->dso->is_jit)
		return object_jit_line(object, location_instruction(location),
				       location_state_of(location)->epoch, lines);
	return object ? object_lines(object, location_instruction(location), lines, MAX_INLINED) :
			0;
}

struct symbol symbol_of_inlined(const struct source_line *line)
{
	return (struct symbol){ line->function ?: "??", .is_overloaded = line->is_overloaded };
}

static bool symbols_equal(const struct symbol *a, const struct symbol *b)
{
	return a->name == b->name && a->start == b->start && a->size == b->size &&
	       a->gap == b->gap && a->is_overloaded == b->is_overloaded && a->folded == b->folded;
}

static struct error *text_keep(struct answers *answers, const struct symbol *symbol,
			       void (*write)(const struct symbol *, bool, struct output *),
			       const char **text)
{
	answers->scratch.size = 0;
	write(symbol, answers->mangled, &answers->scratch);
	TRY(output_flush(&answers->scratch));
	TRY_ALLOCATE(*text = arena_text_span(&answers->arena, answers->scratch.data,
					     answers->scratch.size));
	return NULL;
}

/* The symbol of an inlined function has no bounds, which a function's own may lack too. */
static struct error *symbol_answer_find(struct answers *answers, struct symbol symbol,
					bool is_inlined, struct symbol_answer **found)
{
	uint64_t key = hash_word(symbol.start, (uintptr_t)symbol.name) << 1 | is_inlined;
	uint32_t id = id_map_get(&answers->by_symbol, key);

	if (id != NO_ID && symbols_equal(&answers->symbols.items[id]->symbol, &symbol)) {
		*found = answers->symbols.items[id];
		return NULL;
	}
	TRY_ALLOCATE(*found = arena_new(&answers->arena, struct symbol_answer));
	(*found)->symbol = symbol;
	if (symbol.name)
		TRY(text_keep(answers, &symbol, symbol_name_write, &(*found)->name));
	if (symbol.is_overloaded || symbol.folded)
		TRY(text_keep(answers, &symbol, symbol_other_names_write, &(*found)->other_names));
	TRY(vector_push(&answers->symbols, *found));
	return id_map_set(&answers->by_symbol, key, (uint32_t)answers->symbols.count - 1);
}

struct error *answers_add(struct answers *answers, const struct location *location,
			  struct answer **answer)
{
	TRY_ALLOCATE(*answer = arena_new(&answers->arena, struct answer));
	return symbol_answer_find(answers, symbol_ask(location), false, &(*answer)->symbol);
}

struct error *answers_add_lines(struct answers *answers, const struct location *location,
				struct answer *answer)
{
	struct source_line lines[MAX_INLINED];
	size_t count = lines_ask(location, lines);

	if (count > 0)
		TRY_ALLOCATE(answer->lines =
				     arena_copy(&answers->arena, lines, count * sizeof(*lines)));
	if (count > 1)
		TRY_ALLOCATE(answer->inlined = arena_allocate(&answers->arena, count - 1,
							      sizeof(struct symbol_answer *)));
	for (size_t i = 0; i + 1 < count; i++)
		TRY(symbol_answer_find(answers, symbol_of_inlined(&lines[i]), true,
				       &answer->inlined[i]));
	answer->line_count = (uint32_t)count;
	answer->has_lines = true;
	return NULL;
}

void answers_free(struct answers *answers)
{
	id_map_free(&answers->by_symbol);
	vector_free(&answers->symbols);
	output_free(&answers->scratch);
	arena_free(&answers->arena);
}
