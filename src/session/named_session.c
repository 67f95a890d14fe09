#include "session/named_session.h"

#include "session/pipeline.h"
#include "symbols/described_object.h"

/* The id of each thing is that of its key. Equal texts are one pointer, so keys hold pointers. */
struct named_session {
	struct pipeline pipeline;
	struct interner texts, function_names;
	struct interner task_keys, dso_keys, function_keys, location_keys;
	struct output key;
	struct arena arena;
};

static struct named_session *named_of(struct session *session)
{
	return CONTAINER_OF(session, struct named_session, pipeline.session);
}

struct error *named_session_open(const struct recording *recording, struct session **result)
{
	struct named_session *named = calloc(1, sizeof(*named));

	TRY_ALLOCATE(named);
	AUTO(named_session_close) struct session *session = &named->pipeline.session;
	session->recording = recording;
	named->pipeline.is_named = true;
	TRY(pool_open(1, &session->pool));
	*result = TAKE(session);
	return NULL;
}

static struct error *text_keep_span(struct named_session *named, const char **text, size_t size)
{
	uint32_t id;

	TRY(interner_add(&named->texts, *text, size, &id));
	*text = interner_get(&named->texts, id);
	return NULL;
}

static struct error *text_keep(struct named_session *named, const char **text)
{
	return *text ? text_keep_span(named, text, strlen(*text)) : NULL;
}

struct error *named_session_add_task(struct session *session, struct task model,
				     const struct task **task)
{
	struct named_session *named = named_of(session);

	TRY(text_keep(named, &model.name));
	TRY(text_keep(named, &model.process_name));
	TRY(text_keep(named, &model.command_line));
	uint64_t key[] = { id_pair((uint32_t)model.pid, (uint32_t)model.tid), (uintptr_t)model.name,
			   (uintptr_t)model.process_name, (uintptr_t)model.command_line };
	TRY(interner_add(&named->task_keys, key, sizeof(key), &model.id));
	if (model.id == session->tasks.count) {
		TRY_ALLOCATE(*task = arena_copy(&named->arena, &model, sizeof(model)));
		TRY(vector_push(&session->tasks, *task));
	}
	*task = session->tasks.items[model.id];
	return NULL;
}

struct error *named_session_add_dso(struct session *session, struct dso model,
				    const enum object_kind *kind, struct build_id build_id,
				    const struct dso **dso)
{
	struct named_session *named = named_of(session);
	uint32_t build;

	TRY(text_keep(named, &model.path));
	TRY(text_keep(named, &model.name));
	TRY(interner_add_text(&named->texts, build_id_format(&build_id).text, &build));
	uint64_t key[] = { (uintptr_t)model.path, (uintptr_t)model.name,
			   id_pair(build, kind ? *kind : NO_ID), model.in_kernel };
	TRY(interner_add(&named->dso_keys, key, sizeof(key), &model.id));
	if (model.id == session->dsos.count) {
		if (kind)
			TRY_ALLOCATE(model.object = described_object_new(
					     &named->arena,
					     (struct object_info){ *kind, model.path, model.name },
					     build_id));
		/* Every dso of a session lies in a state, which dso_state_of() relies on. */
		struct dso_state *state = arena_new(&named->arena, struct dso_state);
		TRY_ALLOCATE(state);
		state->dso = model;
		TRY(vector_push(&session->dsos, &state->dso));
	}
	*dso = session->dsos.items[model.id];
	return NULL;
}

struct error *named_session_add_function(struct session *session, struct function model,
					 const struct function **function)
{
	struct named_session *named = named_of(session);

	TRY(interner_add_text(&named->function_names, model.name, &model.name_id));
	model.name = interner_get(&named->function_names, model.name_id);
	uint64_t key[] = { id_pair(model.dso->id, model.name_id), model.start,
			   id_pair(model.kind, model.gap) };
	TRY(interner_add(&named->function_keys, key, sizeof(key), &model.id));
	if (model.id == session->functions.count) {
		model.series_id = model.id;
		TRY(text_keep(named, &model.linkage_name));
		TRY(text_keep(named, &model.file));
		TRY(text_keep_span(named, &model.other_names, function_other_names_size(&model)));
		TRY_ALLOCATE(*function = arena_copy(&named->arena, &model, sizeof(model)));
		TRY(vector_push(&session->functions, *function));
	}
	*function = session->functions.items[model.id];
	return NULL;
}

static struct error *location_make(struct named_session *named, struct location model,
				   struct source_frames source)
{
	struct location_state *state = arena_new(&named->arena, struct location_state);
	struct source_frame *frames =
		arena_copy(&named->arena, source.frames, source.count * sizeof(*frames));

	TRY_ALLOCATE(state && frames);
	for (uint32_t i = 0; i < source.count; i++)
		TRY(text_keep(named, &frames[i].file));
	state->location = model;
	state->function = frames[source.count - 1].function;
	state->source = (struct source_frames){ frames, source.count };
	return vector_push(&named->pipeline.session.locations, &state->location);
}

struct error *named_session_add_location(struct session *session, struct location model,
					 struct source_frames source,
					 const struct location **location)
{
	struct named_session *named = named_of(session);

	named->key.size = 0;
	output_u64(&named->key, model.offset);
	output_u64(&named->key, id_pair(model.dso->id, (uint32_t)model.cut << 1 | model.is_return));
	for (uint32_t i = 0; i < source.count; i++)
		output_u64(&named->key,
			   id_pair(source.frames[i].function->id, source.frames[i].line));
	TRY(output_flush(&named->key));
	TRY(interner_add(&named->location_keys, named->key.data, named->key.size, &model.id));
	if (model.id == session->locations.count)
		TRY(location_make(named, model, source));
	*location = session->locations.items[model.id];
	return NULL;
}

void named_session_set_variable(struct session *session, const struct location *variable)
{
	pipeline_of(session)->named_variable = variable;
}

void named_session_close(struct session *session)
{
	if (!session)
		return;
	struct named_session *named = named_of(session);

	pool_close(session->pool);
	vector_free(&session->tasks);
	vector_free(&session->dsos);
	vector_free(&session->locations);
	vector_free(&session->functions);
	interner_free(&named->texts);
	interner_free(&named->function_names);
	interner_free(&named->task_keys);
	interner_free(&named->dso_keys);
	interner_free(&named->function_keys);
	interner_free(&named->location_keys);
	output_free(&named->key);
	arena_free(&named->arena);
	free(named);
}
