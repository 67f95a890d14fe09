#include "session/parts.h"

struct error *parts_open(struct parts *parts, struct session *session)
{
	TRY(lasting_objects_open(session->objects, &parts->objects));
	parts->dsos = (struct dso_set){ session->recording, session->objects };
	return dso_set_open(&parts->dsos);
}

/* Replaces the text by a lasting copy. Accepts NULL. */
static struct error *text_keep(struct parts *parts, const char **text)
{
	uint32_t id;

	if (!*text)
		return NULL;
	TRY(interner_add_text(&parts->texts, *text, &id));
	*text = interner_get(&parts->texts, id);
	return NULL;
}

static struct error *task_find(struct parts *parts, struct session *session, struct task task,
			       const struct task **lasting)
{
	TRY(text_keep(parts, &task.name));
	TRY(text_keep(parts, &task.process_name));
	TRY(text_keep(parts, &task.command_line));
	TRY(text_keep(parts, &task.host));
	task.origin = parts->part.origin;

	uint64_t key[] = { id_pair((uint32_t)task.pid, (uint32_t)task.tid), task.origin,
			   (uintptr_t)task.name, (uintptr_t)task.process_name,
			   (uintptr_t)task.command_line };

	TRY(interner_add(&parts->task_keys, key, sizeof(key), &task.id));
	if (task.id >= session->tasks.count) {
		TRY_ALLOCATE(*lasting = arena_copy(&parts->arena, &task, sizeof(task)));
		TRY(vector_push(&session->tasks, *lasting));
	}
	*lasting = session->tasks.items[task.id];
	return NULL;
}

struct error *parts_keep_task(struct parts *parts, struct session *session,
			      const struct task **task)
{
	TRY(vector_extend(&parts->task_of_own, (size_t)(*task)->id + 1));
	const struct task **lasting = &parts->task_of_own.items[(*task)->id];

	if (!*lasting)
		TRY(task_find(parts, session, **task, lasting));
	*task = *lasting;
	return NULL;
}

static struct error *dso_keep(struct parts *parts, const struct dso_set *dsos,
			      struct dso_state *own)
{
	struct dso dso = own->dso;

	if (own == dsos->unsampled || own == dsos->runnable) {
		own->lasting =
			own == dsos->unsampled ? parts->dsos.unsampled : parts->dsos.runnable;
		return NULL;
	}
	if (!dso.object) {
		struct dso_state *carried = own;

		TRY(dso_set_carry(&parts->dsos, true, &carried));
		own->lasting = carried;
		return NULL;
	}
	TRY(lasting_object_find(parts->objects, own->dso.object, parts->part.origin, &dso.object));
	dso.path = object_info(dso.object)->path;
	dso.name = object_info(dso.object)->name;
	return dso_set_add(&parts->dsos, dso, &own->lasting);
}

static struct error *location_keep(struct parts *parts, const struct dso_set *dsos,
				   struct location_state *own)
{
	const struct location *location = &own->location;
	struct dso_state *dso = dso_state_of(location->dso);
	uint64_t offset = location_instruction(location), epoch = own->epoch;

	if (location->cut) {
		own->lasting = &parts->dsos.cut_marks[location->cut];
		return NULL;
	}
	if (!dso->lasting)
		TRY(dso_keep(parts, dsos, dso));
	if (dso->dso.object)
		TRY(lasting_object_place(parts->objects, dso->lasting->dso.object, dso->dso.object,
					 &offset, &epoch));
	struct location_state *place =
		dso_locate(dso->lasting, offset + location->is_return, location->is_return);

	TRY_ALLOCATE(place && (own->lasting = location_at_epoch(place, epoch)));
	return NULL;
}

struct error *parts_keep_location(struct parts *parts, const struct dso_set *dsos,
				  struct location_state **location)
{
	if (UNLIKELY(!(*location)->lasting))
		TRY(location_keep(parts, dsos, *location));
	*location = (*location)->lasting;
	return NULL;
}

void parts_drop_own(struct parts *parts)
{
	if (parts->own.objects)
		object_set_add_notes(parts->own.objects, &parts->notes);
	object_set_close(TAKE(parts->own.objects));
	vector_free(&parts->own.tasks);
	vector_free(&parts->task_of_own);
}

void parts_close(struct parts *parts)
{
	parts_drop_own(parts);
	dso_set_close(&parts->dsos);
	lasting_objects_close(parts->objects);
	interner_free(&parts->texts);
	interner_free(&parts->task_keys);
	arena_free(&parts->arena);
	notes_free(&parts->notes);
}
