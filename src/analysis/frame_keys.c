#include "analysis/frame_keys.h"

#define SOURCE_GROUP_KEYS (GROUP_KEY_FILE | GROUP_KEY_LINE)

/* Has no padding, as the interner requires. */
struct frame_key_class {
	uint64_t offset;
	const char *file;
	uint32_t dso, function, line, has_offset;
};

static struct frame_key_class frame_key_classify(const struct frame_keys *frame_keys,
						 const struct frame_key *frame_key,
						 unsigned group_keys)
{
	uint32_t dso = frame_keys->name_of_dso.items[frame_key->location.dso->id];
	bool by_address =
		group_keys & GROUP_KEY_ADDRESS || (group_keys & GROUP_KEY_LINE && !frame_key->file);

	return (struct frame_key_class){
		.has_offset = by_address,
		.offset = by_address ? frame_key->location.offset : 0,
		.dso = by_address || group_keys & GROUP_KEY_DSO ? dso : 0,
		.function = group_keys & GROUP_KEY_FUNCTION && frame_key->function ?
				    frame_key->function->series_id :
				    0,
		.file = group_keys & SOURCE_GROUP_KEYS ? frame_key->file : NULL,
		.line = group_keys & GROUP_KEY_LINE ? frame_key->line : 0,
	};
}

/* `id` comes in as the frame key's own, and is replaced if an earlier frame key is alike. */
static struct error *frame_key_index_find(const struct frame_keys *frame_keys,
					  struct frame_key_index *index,
					  const struct frame_key *frame_key, unsigned group_keys,
					  uint32_t *id)
{
	struct frame_key_class class = frame_key_classify(frame_keys, frame_key, group_keys);
	uint32_t number = group_keys & GROUP_KEY_FUNCTION ? class.function : class.dso;

	if (group_keys & (SOURCE_GROUP_KEYS | GROUP_KEY_ADDRESS))
		TRY(interner_add(&index->classes, &class, sizeof(class), &number));
	TRY(vector_extend(&index->firsts, (size_t)number + 1));
	if (index->firsts.items[number] == 0)
		index->firsts.items[number] = *id + 1;
	*id = index->firsts.items[number] - 1;
	return NULL;
}

static unsigned frame_keys_group_keys(const struct frame_keys *frame_keys)
{
	return (frame_keys->options.entry_group_keys | frame_keys->options.label_group_keys) &
	       CODE_GROUP_KEYS;
}

static bool frame_keys_need_functions(const struct frame_keys *frame_keys)
{
	return frame_keys_group_keys(frame_keys) & ~(unsigned)GROUP_KEY_DSO;
}

static bool frame_keys_need_source(const struct frame_keys *frame_keys)
{
	return frame_keys_group_keys(frame_keys) & SOURCE_GROUP_KEYS ||
	       (frame_keys->options.inlines && frame_keys_need_functions(frame_keys));
}

static struct error *frame_key_add(struct frame_keys *frame_keys, const struct location *location,
				   struct source_frame frame, uint32_t *id)
{
	uint32_t next = (uint32_t)frame_keys->list.count;
	struct frame_key frame_key = {
		*location, frame.function, frame.file, frame.line, next, next
	};

	*id = next;
	TRY(frame_key_index_find(frame_keys, &frame_keys->all, &frame_key,
				 frame_keys_group_keys(frame_keys), id));
	if (*id != next)
		return NULL;
	TRY(frame_key_index_find(frame_keys, &frame_keys->entry_keys, &frame_key,
				 frame_keys->options.entry_group_keys, &frame_key.entry_key));
	TRY(frame_key_index_find(frame_keys, &frame_keys->labels, &frame_key,
				 frame_keys->options.label_group_keys, &frame_key.label));
	return vector_push(&frame_keys->list, frame_key);
}

static struct error *location_add(struct frame_keys *frame_keys, const struct location *location)
{
	struct location_frame_keys found = { .first = (uint32_t)frame_keys->frames.count,
					     .count = 1 };
	struct source_frame own = { 0 };
	struct source_frames source = { &own, 1 };

	if (frame_keys_need_source(frame_keys))
		TRY(names_source(frame_keys->session, location, &source));
	else if (frame_keys_need_functions(frame_keys))
		TRY(names_function(frame_keys->session, location, &own.function));
	own = (struct source_frame){ source.frames[source.count - 1].function,
				     source.frames[0].file, source.frames[0].line };
	TRY(frame_key_add(frame_keys, location, own, &found.own));
	if (source.count == 1 || !frame_keys->options.inlines) {
		TRY(vector_push(&frame_keys->frames, found.own));
		return vector_push(&frame_keys->by_location, found);
	}
	found.count = source.count;
	for (uint32_t i = source.count, id; i-- > 0;) {
		TRY(frame_key_add(frame_keys, location, source.frames[i], &id));
		TRY(vector_push(&frame_keys->frames, id));
	}
	return vector_push(&frame_keys->by_location, found);
}

static struct error *dso_add(struct frame_keys *frame_keys, const struct dso *dso)
{
	uint32_t id;

	TRY(interner_add_text(&frame_keys->dso_names,
			      frame_keys->options.dsos_by_path ? dso->path : dso->name, &id));
	return vector_push(&frame_keys->name_of_dso, id);
}

struct error *frame_keys_update(struct frame_keys *frame_keys)
{
	struct session *session = frame_keys->session;

	if (frame_keys_group_keys(frame_keys) & SOURCE_GROUP_KEYS)
		object_set_want_lines(session->objects);
	if (frame_keys_need_functions(frame_keys))
		TRY(names_prepare(session, frame_keys_need_source(frame_keys) ? NAMES_SOURCE :
										NAMES_FUNCTIONS));
	for (size_t id = frame_keys->name_of_dso.count; id < session->dsos.count; id++)
		TRY(dso_add(frame_keys, session->dsos.items[id]));
	TRY(vector_reserve(&frame_keys->by_location, session->locations.count));
	for (size_t id = frame_keys->by_location.count; id < session->locations.count; id++)
		TRY(location_add(frame_keys, session->locations.items[id]));
	return NULL;
}

static void frame_key_index_free(struct frame_key_index *index)
{
	vector_free(&index->firsts);
	interner_free(&index->classes);
}

void frame_keys_free(struct frame_keys *frame_keys)
{
	vector_free(&frame_keys->list);
	vector_free(&frame_keys->frames);
	vector_free(&frame_keys->by_location);
	interner_free(&frame_keys->dso_names);
	vector_free(&frame_keys->name_of_dso);
	frame_key_index_free(&frame_keys->all);
	frame_key_index_free(&frame_keys->entry_keys);
	frame_key_index_free(&frame_keys->labels);
}
