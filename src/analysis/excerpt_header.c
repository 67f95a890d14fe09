/* The header of an excerpt: the build ids, command lines and saved names that its samples use. */
#include "analysis/excerpt.h"
#include "analysis/excerpt_state.h"
#include "base/text.h"
#include "session/dso.h"
#include "symbols/embedded/embedded_part.h"

bool excerpt_keeps_fork(const struct excerpt *excerpt, const struct process_image *image)
{
	struct task_record fork;

	if (image->parent == NO_ID || image->needs_parents_jit)
		return image->parent != NO_ID;
	return task_record_decode(excerpt->records.items[image->first_record].record, &fork) &&
	       excerpt_has_thread(excerpt, image->parent, fork.parent_tid, NULL);
}

/* If a fork is written, the parent needs every mapping that the child inherits. */
static struct error *mappings_hand_up(struct excerpt *excerpt)
{
	for (size_t id = excerpt->images.count; id-- > 0;) {
		struct process_image *image = &excerpt->images.items[id];

		image->needs_parents_jit &= image->inherited.count > 0;
		if (!excerpt_keeps_fork(excerpt, image))
			continue;
		excerpt->images.items[image->parent].lends_jit |= image->needs_parents_jit;
		excerpt->images.items[image->parent].needs_parents_jit |= image->needs_parents_jit;
		vector_each(record, &image->inherited)
			TRY(excerpt_use_mapping(excerpt, image->parent, *record));
		image->inherited.count = 0;
	}
	return NULL;
}

static struct error *path_add(struct interner *paths, const struct record *record)
{
	bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
	struct mmap_record mmap;
	uint32_t id;

	if (!is_mapping || !mmap_record_decode(record, &mmap))
		return NULL;
	return interner_add_text(paths, mmap.path, &id);
}

static struct error *build_ids_choose(struct excerpt *excerpt)
{
	CLEANUP(interner_free) struct interner paths = { 0 };

	vector_each(held, &excerpt->records) {
		if (held->is_kept)
			TRY(path_add(&paths, held->record));
	}
	vector_each(image, &excerpt->images) {
		vector_each(record, &image->inherited)
			TRY(path_add(&paths, excerpt->records.items[*record].record));
	}
	vector_each(entry, &excerpt->session->recording->build_ids) {
		if (text_after(entry->path, "[kernel.kallsyms]") ||
		    interner_find(&paths, entry->path, strlen(entry->path)) != NO_ID)
			TRY(vector_push(&excerpt->recording.build_ids, *entry));
	}
	return NULL;
}

static struct error *names_choose(struct excerpt *excerpt)
{
	const struct session *session = excerpt->session;
	AUTO_VECTOR VECTOR(struct object *) objects = { 0 };

	if (session->recording->extras.names.size == 0)
		return NULL;
	for (size_t id = 0; id < excerpt->locations.count; id++) {
		const struct location *location = session->locations.items[id];

		if (excerpt->locations.items[id] && location->dso->object)
			object_keep(location->dso->object,
				    (struct kept_offset){ location_instruction(location) });
	}
	vector_each(dso, &session->dsos) {
		if ((*dso)->object)
			TRY(vector_push(&objects, (*dso)->object));
	}
	TRY(embedded_part_write(objects.items, objects.count, &excerpt->names));
	TRY(output_flush(&excerpt->names));
	excerpt->recording.extras.names =
		(struct bytes){ (const uint8_t *)excerpt->names.data, excerpt->names.size };
	return NULL;
}

static void times_set(struct excerpt *excerpt)
{
	struct recording *recording = &excerpt->recording;

	recording->first_sample_time = recording->last_sample_time = 0;
	vector_each(held, &excerpt->records) {
		if (held->record->type != PERF_RECORD_SAMPLE)
			continue;
		if (!recording->last_sample_time || held->time < recording->first_sample_time)
			recording->first_sample_time = held->time;
		recording->last_sample_time = MAX(recording->last_sample_time, held->time);
	}
}

struct error *excerpt_finish(struct excerpt *excerpt, const struct notes *notes,
			     struct time_span duration, const struct recording **result)
{
	const struct recording *whole = excerpt->session->recording;
	struct recording *recording = &excerpt->recording;

	*recording = *whole;
	/* The recorder's own arguments name the command, and through it any other process. */
	recording->command_line.count = 0;
	memset(&recording->build_ids, 0, sizeof(recording->build_ids));
	recording->extras = (struct recording_extras){ .present = whole->extras.present,
						       .is_foreign = !whole->extras.present,
						       .start_time = duration.first,
						       .end_time = duration.last };
	notes_add_all(&recording->extras.notes, notes);
	vector_each(image, &excerpt->images) {
		if (image->task && image->task->command_line)
			TRY(vector_push(&recording->extras.commands,
					(struct recorded_command){ image->pid, image->time,
								   image->task->command_line }));
	}
	times_set(excerpt);
	TRY(mappings_hand_up(excerpt));
	TRY(build_ids_choose(excerpt));
	TRY(names_choose(excerpt));
	*result = recording;
	return NULL;
}
