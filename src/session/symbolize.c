/* The name stage. Any thread looks up symbols; the owner turns the results into ids. */
#include "session/symbolize.h"

#include "session/pipeline.h"
#include "symbols/symbol_name.h"

enum { MAX_INLINED = 64 };

/* The result of looking up one location. */
struct answer {
	struct symbol symbol;
	const struct source_line *lines;
	size_t line_count;
};

static struct symbol symbol_ask(const struct location_state *state)
{
	const struct location *location = &state->location;
	uint64_t offset = location_instruction(location);

	if (ip_mark_name(location->offset))
		return (struct symbol){ .name = ip_mark_name(location->offset),
					.start = location->offset };
	if (!location->dso->object)
		return (struct symbol){ .start = location->offset, .gap = NAME_NO_MAPPING };
	struct symbol symbol = object_symbol(location->dso->object, offset, state->epoch);
	if (!symbol.name && symbol.size == 0 &&
	    !dso_range(dso_state_of(location->dso), offset, &symbol.start, &symbol.size))
		symbol.start = location->offset;
	return symbol;
}

static size_t lines_ask(const struct location *location, struct source_line lines[MAX_INLINED])
{
	struct object *object = location->dso->object;

	if (location->dso->is_jit)
		return object_jit_line(object, location_instruction(location),
				       location_state_of(location)->epoch, lines);
	return object ? object_lines(object, location_instruction(location), lines, MAX_INLINED) :
			0;
}

static struct error *scratch_intern(struct function_table *table, uint32_t *name)
{
	size_t size = table->scratch.size;

	table->scratch.size = 0;
	TRY(output_flush(&table->scratch));
	return interner_add(&table->names, table->scratch.data, size, name);
}

static struct error *name_of_symbol(struct pipeline *pipeline, const struct symbol *symbol,
				    uint32_t *name)
{
	struct function_table *table = &pipeline->functions;
	uint64_t key = (uint64_t)(uintptr_t)(symbol->folded ? symbol->folded : symbol->name) << 1 |
		       symbol->is_overloaded;

	*name = id_map_get(&table->name_by_symbol, key);
	if (*name != NO_ID)
		return NULL;
	symbol_name_write(symbol, pipeline->options.mangled, &table->scratch);
	TRY(scratch_intern(table, name));
	return id_map_set(&table->name_by_symbol, key, *name);
}

static struct error *name_of_address(struct function_table *table, uint64_t address, uint32_t *name)
{
	output_text(&table->scratch, "0x");
	output_repeat(&table->scratch, '0', __builtin_clzll(address | 1) / 4);
	output_hex(&table->scratch, address, 0);
	return scratch_intern(table, name);
}

static struct error *other_names_find(struct pipeline *pipeline, const struct symbol *symbol,
				      const char **names)
{
	struct function_table *table = &pipeline->functions;

	*names = "";
	if (!symbol->is_overloaded && !symbol->folded)
		return NULL;
	symbol_other_names_write(symbol, pipeline->options.mangled, &table->scratch);

	const char *text = output_string(&table->scratch);

	TRY(output_flush(&table->scratch));
	*names = arena_text_span(&table->arena, text, table->scratch.size);
	table->scratch.size = 0;
	return *names ? NULL : error_no_memory();
}

/* The hosts of a series have their own kernels and builds, but a view has one row for a name. */
static struct error *series_id_find(struct pipeline *pipeline, struct function *function)
{
	struct function_table *table = &pipeline->functions;
	uint32_t key[] = { 0, function->name_id, function->kind }, id;

	function->series_id = function->id;
	if (!pipeline->parts || function->kind == FUNCTION_UNNAMED)
		return NULL;
	TRY(interner_add_text(&table->files, function->dso->path, &key[0]));
	TRY(interner_add(&table->series_keys, key, sizeof(key), &id));
	if (id == table->first_of_series_key.count)
		return vector_push(&table->first_of_series_key, function->id);
	uint32_t first = table->first_of_series_key.items[id];

	if (pipeline->session.functions.items[first]->dso != function->dso)
		function->series_id = first;
	return NULL;
}

/* `function` has all but its id and names. */
static struct error *function_intern(struct pipeline *pipeline, struct function function,
				     const struct symbol *symbol, const struct function **result)
{
	struct function_table *table = &pipeline->functions;
	struct session *session = &pipeline->session;
	uint64_t key[] = { id_pair(function.dso->id, function.name_id), function.start,
			   id_pair(function.kind, function.gap) };

	TRY(vector_reserve(&session->functions, session->functions.count + 1));
	TRY(interner_add(&table->keys, key, sizeof(key), &function.id));
	if (function.id >= session->functions.count) {
		function.name = interner_get(&table->names, function.name_id);
		TRY(series_id_find(pipeline, &function));
		TRY(other_names_find(pipeline, symbol, &function.other_names));
		TRY_ALLOCATE(*result = arena_copy(&table->arena, &function, sizeof(function)));
		TRY(vector_push(&session->functions, *result));
	}
	*result = session->functions.items[function.id];
	return NULL;
}

static struct error *file_intern(struct function_table *table, const char *file,
				 const char **interned)
{
	uint32_t id = id_map_get(&table->file_by_pointer, (uintptr_t)file);

	if (id == NO_ID) {
		TRY(interner_add_text(&table->files, file, &id));
		TRY(id_map_set(&table->file_by_pointer, (uintptr_t)file, id));
	}
	*interned = interner_get(&table->files, id);
	return NULL;
}

/* Its name is the program's own, and so is not demangled. */
static struct error *language_function_name(struct function_table *table, struct function *function)
{
	struct source_line line;

	output_text(&table->scratch, function->linkage_name);
	function->linkage_name = NULL;
	TRY(scratch_intern(table, &function->name_id));
	if (!object_lines(function->dso->object, function->start, &line, 1) || !line.file)
		return NULL;
	return file_intern(table, line.file, &function->file);
}

static struct error *function_take(struct pipeline *pipeline, struct location_state *state,
				   struct symbol symbol)
{
	struct function_table *table = &pipeline->functions;
	struct function function = { .gap = symbol.gap,
				     .linkage_name = symbol.name,
				     .is_folded = symbol.folded != NULL,
				     .dso = state->location.dso,
				     .start = symbol.start,
				     .size = symbol.size };

	if (state->location.cut) {
		function.kind = FUNCTION_CUT;
		output_format(&table->scratch, "[cut: %s]", stack_end_name(state->location.cut));
		TRY(scratch_intern(table, &function.name_id));
	} else if (symbol.name && function.dso->is_language) {
		TRY(language_function_name(table, &function));
	} else if (symbol.name) {
		TRY(name_of_symbol(pipeline, &symbol, &function.name_id));
	} else {
		function.kind = FUNCTION_UNNAMED;
		TRY(name_of_address(table, symbol.start, &function.name_id));
	}
	return function_intern(pipeline, function, &symbol, &state->function);
}

static struct error *source_take(struct pipeline *pipeline, struct location_state *state,
				 const struct source_line *lines, size_t line_count)
{
	/* The lines and inlined calls of folded code are those of one function, which may not have
	 * run. */
	if (state->function->is_folded)
		line_count = 0;

	size_t count = MAX(line_count, 1);
	struct source_frame *frames =
		arena_allocate(&pipeline->functions.arena, count, sizeof(*frames));

	TRY_ALLOCATE(frames);
	frames[count - 1].function = state->function;
	for (size_t i = 0; i < line_count; i++) {
		struct function inlined = { .kind = FUNCTION_INLINED,
					    .linkage_name = lines[i].function,
					    .dso = state->location.dso };

		frames[i].line = lines[i].line;
		frames[i].start_line = lines[i].start_line;
		if (lines[i].file)
			TRY(file_intern(&pipeline->functions, lines[i].file, &frames[i].file));
		if (i + 1 == line_count)
			break;

		struct symbol symbol = { lines[i].function ? lines[i].function : "??",
					 .is_overloaded = lines[i].is_overloaded };

		TRY(name_of_symbol(pipeline, &symbol, &inlined.name_id));
		TRY(function_intern(pipeline, inlined, &symbol, &frames[i].function));
	}
	state->source = (struct source_frames){ frames, (uint32_t)count };
	return NULL;
}

struct error *names_function(struct session *session, const struct location *location,
			     const struct function **function)
{
	struct location_state *state = location_state_of(location);

	if (UNLIKELY(!state->function)) {
		if (location->dso->in_kernel)
			kernel_names_await(pipeline_of(session), dso_state_of(location->dso));
		TRY(function_take(pipeline_of(session), state, symbol_ask(state)));
	}
	*function = state->function;
	return NULL;
}

struct error *names_source(struct session *session, const struct location *location,
			   struct source_frames *source)
{
	struct location_state *state = location_state_of(location);

	if (UNLIKELY(state->source.count == 0)) {
		struct source_line lines[MAX_INLINED];
		const struct function *function;

		TRY(names_function(session, location, &function));
		TRY(source_take(pipeline_of(session), state, lines, lines_ask(location, lines)));
	}
	*source = state->source;
	return NULL;
}

/* The locations of one dso that have no name yet, and then the results for them. */
struct questions {
	VECTOR(struct location_state *) locations;
	enum name_detail detail;
	struct answer *answers;
	struct arena arena;
};

static struct error *questions_ask(void *context, size_t index)
{
	struct questions *questions = (struct questions *)context + index;
	struct source_line lines[MAX_INLINED];

	TRY_ALLOCATE(questions->answers =
			     calloc(questions->locations.count + 1, sizeof(*questions->answers)));
	/* Symbols come first: a debug file that is downloaded for one of them has lines for all. */
	for (size_t i = 0; i < questions->locations.count; i++)
		if (!questions->locations.items[i]->function)
			questions->answers[i].symbol = symbol_ask(questions->locations.items[i]);
	for (size_t i = 0; questions->detail == NAMES_SOURCE && i < questions->locations.count;
	     i++) {
		const struct location_state *state = questions->locations.items[i];
		struct answer *answer = &questions->answers[i];

		answer->line_count = lines_ask(&state->location, lines);
		if (answer->line_count)
			TRY_ALLOCATE(answer->lines =
					     arena_copy(&questions->arena, lines,
							answer->line_count * sizeof(*lines)));
	}
	return NULL;
}

static struct error *answers_take(struct pipeline *pipeline, const struct questions *questions)
{
	for (size_t i = 0; i < questions->locations.count; i++) {
		struct location_state *state = questions->locations.items[i];
		const struct answer *answer = &questions->answers[i];

		if (!state->function)
			TRY(function_take(pipeline, state, answer->symbol));
		if (questions->detail == NAMES_SOURCE)
			TRY(source_take(pipeline, state, answer->lines, answer->line_count));
	}
	return NULL;
}

static struct error *dsos_ask(struct session *session, enum name_detail detail,
			      struct questions *by_dso)
{
	vector_each(location, &session->locations) {
		struct location_state *state = location_state_of(*location);
		struct questions *questions = &by_dso[(*location)->dso->id];

		questions->detail = detail;
		if (!state->function || (detail == NAMES_SOURCE && state->source.count == 0))
			TRY(vector_push(&questions->locations, state));
	}
	TRY(pool_for_each(session->pool, session->dsos.count, questions_ask, by_dso));
	for (size_t i = 0; i < session->dsos.count; i++)
		TRY(answers_take(pipeline_of(session), &by_dso[i]));
	return NULL;
}

struct error *names_prepare(struct session *session, enum name_detail detail)
{
	AUTO_FREE struct questions *by_dso = calloc(session->dsos.count + 1, sizeof(*by_dso));

	TRY_ALLOCATE(by_dso);
	struct error *error = dsos_ask(session, detail, by_dso);
	for (size_t i = 0; i < session->dsos.count; i++) {
		vector_free(&by_dso[i].locations);
		free(by_dso[i].answers);
		arena_free(&by_dso[i].arena);
	}
	return error;
}

struct error *names_keep(struct session *session, struct name_store *store)
{
	size_t *done = &pipeline_of(session)->locations_kept;

	if (*done < session->locations.count)
		TRY(names_prepare(session, NAMES_FUNCTIONS));
	for (; *done < session->locations.count; ++*done) {
		const struct location *location = session->locations.items[*done];
		const struct location_state *state = location_state_of(location);
		struct kept_offset kept = { location_instruction(location), .epoch = state->epoch };

		if (state->function->kind == FUNCTION_UNNAMED) {
			kept.start = state->function->start;
			kept.size = state->function->size;
		}
		if (location->dso->object)
			object_keep(location->dso->object, kept);
	}
	return name_store_take(store, session->pool);
}

void function_table_free(struct function_table *table)
{
	interner_free(&table->names);
	interner_free(&table->files);
	interner_free(&table->keys);
	interner_free(&table->series_keys);
	vector_free(&table->first_of_series_key);
	id_map_free(&table->name_by_symbol);
	id_map_free(&table->file_by_pointer);
	output_free(&table->scratch);
	arena_free(&table->arena);
}
