/* The name stage. Any thread looks up symbols; the owner turns the results into ids. */
#include "session/symbolize.h"

#include "session/answers.h"
#include "session/names_ahead.h"
#include "session/pipeline.h"
#include "symbols/symbol_name.h"

static struct error *scratch_intern(struct function_table *table, uint32_t *name)
{
	size_t size = table->scratch.size;

	table->scratch.size = 0;
	TRY(output_flush(&table->scratch));
	return interner_add(&table->names, table->scratch.data, size, name);
}

static struct error *name_of_symbol(struct pipeline *pipeline, const struct symbol_answer *answer,
				    uint32_t *name)
{
	struct function_table *table = &pipeline->functions;
	const struct symbol *symbol = &answer->symbol;
	uint64_t key = (uint64_t)(uintptr_t)(symbol->folded ? symbol->folded : symbol->name) << 1 |
		       symbol->is_overloaded;

	if (answer->name)
		return interner_add_text(&table->names, answer->name, name);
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

static struct error *other_names_find(struct pipeline *pipeline, const struct symbol_answer *answer,
				      const char **names)
{
	struct function_table *table = &pipeline->functions;

	*names = "";
	if (!answer->symbol.is_overloaded && !answer->symbol.folded)
		return NULL;
	if (!answer->other_names)
		symbol_other_names_write(&answer->symbol, pipeline->options.mangled,
					 &table->scratch);
	for (const char *name = answer->other_names; name && *name; name += strlen(name) + 1)
		output_bytes(&table->scratch, name, strlen(name) + 1);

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
				     struct symbol_answer *answer)
{
	const struct function **result = &answer->function;
	struct function_table *table = &pipeline->functions;
	struct session *session = &pipeline->session;
	uint64_t key[] = { id_pair(function.dso->id, function.name_id), function.start,
			   id_pair(function.kind, function.gap) };

	TRY(vector_reserve(&session->functions, session->functions.count + 1));
	TRY(interner_add(&table->keys, key, sizeof(key), &function.id));
	if (function.id >= session->functions.count) {
		function.name = interner_get(&table->names, function.name_id);
		TRY(series_id_find(pipeline, &function));
		TRY(other_names_find(pipeline, answer, &function.other_names));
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
				   struct symbol_answer *answer)
{
	/* The cut marks differ in nothing that an object can see. */
	state->function = state->location.cut ? NULL : answer->function;
	if (state->function)
		return NULL;

	struct function_table *table = &pipeline->functions;
	struct symbol symbol = answer->symbol;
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
		TRY(name_of_symbol(pipeline, answer, &function.name_id));
	} else {
		function.kind = FUNCTION_UNNAMED;
		TRY(name_of_address(table, symbol.start, &function.name_id));
	}
	TRY(function_intern(pipeline, function, answer));
	state->function = answer->function;
	return NULL;
}

static struct error *inlined_take(struct pipeline *pipeline, const struct dso *dso,
				  const struct answer *answer, size_t line,
				  const struct function **function)
{
	struct symbol_answer own = { symbol_of_inlined(&answer->lines[line]) };
	struct symbol_answer *symbol = answer->inlined ? answer->inlined[line] : &own;
	struct function inlined = { .kind = FUNCTION_INLINED,
				    .linkage_name = answer->lines[line].function,
				    .dso = dso };

	if (!symbol->function) {
		TRY(name_of_symbol(pipeline, symbol, &inlined.name_id));
		TRY(function_intern(pipeline, inlined, symbol));
	}
	*function = symbol->function;
	return NULL;
}

static struct error *source_take(struct pipeline *pipeline, struct location_state *state,
				 const struct answer *answer)
{
	/* The lines and inlined calls of folded code are those of one function, which may not have
	 * run. */
	size_t line_count = state->function->is_folded ? 0 : answer->line_count;
	size_t count = MAX(line_count, 1);
	struct source_frame *frames =
		arena_allocate(&pipeline->functions.arena, count, sizeof(*frames));

	TRY_ALLOCATE(frames);
	frames[count - 1].function = state->function;
	for (size_t i = 0; i < line_count; i++) {
		const struct source_line *line = &answer->lines[i];

		frames[i].line = line->line;
		frames[i].start_line = line->start_line;
		if (line->file)
			TRY(file_intern(&pipeline->functions, line->file, &frames[i].file));
		if (i + 1 < line_count)
			TRY(inlined_take(pipeline, state->location.dso, answer, i,
					 &frames[i].function));
	}
	state->source = (struct source_frames){ frames, (uint32_t)count };
	return NULL;
}

static struct error *function_ask(struct pipeline *pipeline, struct location_state *state)
{
	if (state->location.dso->in_kernel)
		kernel_names_await(pipeline, dso_state_of(state->location.dso));

	const struct answer *ready = names_ahead_take(state, NAMES_FUNCTIONS);

	if (ready)
		return function_take(pipeline, state, ready->symbol);
	return function_take(pipeline, state,
			     &(struct symbol_answer){ symbol_ask(&state->location) });
}

struct error *names_function(struct session *session, const struct location *location,
			     const struct function **function)
{
	struct location_state *state = location_state_of(location);

	if (UNLIKELY(!state->function))
		TRY(function_ask(pipeline_of(session), state));
	*function = state->function;
	return NULL;
}

static struct error *source_ask(struct pipeline *pipeline, struct location_state *state)
{
	if (!state->function)
		TRY(function_ask(pipeline, state));

	const struct answer *ready = names_ahead_take(state, NAMES_SOURCE);
	struct source_line lines[MAX_INLINED];

	if (ready)
		return source_take(pipeline, state, ready);
	return source_take(
		pipeline, state,
		&(struct answer){ .lines = lines,
				  .line_count = (uint32_t)lines_ask(&state->location, lines) });
}

struct error *names_source(struct session *session, const struct location *location,
			   struct source_frames *source)
{
	struct location_state *state = location_state_of(location);

	if (UNLIKELY(state->source.count == 0))
		TRY(source_ask(pipeline_of(session), state));
	*source = state->source;
	return NULL;
}

struct error *names_frames(struct session *session, const struct location *location, bool inlines,
			   struct source_frames *source)
{
	struct source_frame *lone = &pipeline_of(session)->functions.lone_frame;

	*source = (struct source_frames){ lone, 1 };
	return inlines ? names_source(session, location, source) :
			 names_function(session, location, &lone->function);
}

struct question {
	struct location_state *state;
	const struct answer *answer;
	struct answer *own; /* the same, unless it was asked ahead */
};

/* The locations of one dso that have no name yet. */
struct questions {
	VECTOR(struct question) list;
	enum name_detail detail;
	bool is_due; /* in this round */
	struct answers answers;
};

static struct error *questions_ask(void *context, size_t index)
{
	struct questions *questions = (struct questions *)context + index;

	if (!questions->is_due)
		return NULL;
	/* Symbols come first: a debug file that is downloaded for one of them has lines for all. */
	vector_each(question, &questions->list) {
		question->answer = names_ahead_take(question->state, questions->detail);
		if (question->answer)
			continue;
		if (question->state->function)
			TRY_ALLOCATE(question->own =
					     arena_new(&questions->answers.arena, struct answer));
		else
			TRY(answers_add(&questions->answers, &question->state->location,
					&question->own));
		question->answer = question->own;
	}
	vector_each(question, &questions->list) {
		if (question->own && questions->detail == NAMES_SOURCE)
			TRY(answers_add_lines(&questions->answers, &question->state->location,
					      question->own));
	}
	return NULL;
}

static struct error *answers_take(struct pipeline *pipeline, const struct questions *questions)
{
	enum { AHEAD = 8 };

	vector_each(question, &questions->list) {
		if (vector_last(&questions->list) - question >= AHEAD) {
			__builtin_prefetch(&question[AHEAD].state->function);
			__builtin_prefetch(question[AHEAD].answer);
			__builtin_prefetch(question[AHEAD / 2].answer->symbol);
		}
		if (!question->state->function)
			TRY(function_take(pipeline, question->state, question->answer->symbol));
		if (questions->detail == NAMES_SOURCE)
			TRY(source_take(pipeline, question->state, question->answer));
	}
	return NULL;
}

/* A dso that a worker is still naming ahead waits for a second round. */
static struct error *rounds_ask(struct session *session, struct questions *by_dso)
{
	bool has_busy = false;

	for (size_t i = 0; i < session->dsos.count; i++) {
		by_dso[i].is_due =
			!names_ahead_is_busy(dso_state_of(session->dsos.items[i]), session->pool);
		has_busy |= !by_dso[i].is_due;
	}
	TRY(pool_for_each(session->pool, session->dsos.count, questions_ask, by_dso));
	if (!has_busy)
		return NULL;
	for (size_t i = 0; i < session->dsos.count; i++) {
		by_dso[i].is_due = !by_dso[i].is_due;
		names_ahead_wait(dso_state_of(session->dsos.items[i]), session->pool);
	}
	return pool_for_each(session->pool, session->dsos.count, questions_ask, by_dso);
}

static struct error *dsos_ask(struct session *session, enum name_detail detail,
			      struct questions *by_dso)
{
	vector_each(location, &session->locations) {
		struct location_state *state = location_state_of(*location);
		struct questions *questions = &by_dso[(*location)->dso->id];

		questions->detail = detail;
		questions->answers.mangled = pipeline_of(session)->options.mangled;
		if (!state->function || (detail == NAMES_SOURCE && state->source.count == 0))
			TRY(vector_push(&questions->list, (struct question){ state }));
	}
	TRY(rounds_ask(session, by_dso));
	for (size_t i = 0; i < session->dsos.count; i++)
		TRY(answers_take(pipeline_of(session), &by_dso[i]));
	return NULL;
}

struct error *names_prepare(struct session *session, enum name_detail detail)
{
	if (pipeline_of(session)->is_named)
		return NULL;
	AUTO_FREE struct questions *by_dso = calloc(session->dsos.count + 1, sizeof(*by_dso));

	TRY_ALLOCATE(by_dso);
	names_ahead_expect(session, detail);
	struct error *error = dsos_ask(session, detail, by_dso);
	for (size_t i = 0; i < session->dsos.count; i++) {
		vector_free(&by_dso[i].list);
		answers_free(&by_dso[i].answers);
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
