#include "wire/recording.h"

#include "base/clock.h"

struct error *recording_add_event(struct recording *recording, const struct event_attr *attr,
				  const char *name, struct recorded_event **event)
{
	struct recorded_event *added = arena_new(&recording->arena, struct recorded_event);

	TRY_ALLOCATE(added);
	TRY_ALLOCATE(added->name = arena_text(&recording->arena, name));
	added->attr = *attr;
	added->index = added->leader = (uint32_t)recording->events.count;
	TRY(vector_push(&recording->events, added));
	if (event)
		*event = added;
	return NULL;
}

struct error *recording_add_id(struct recording *recording, struct recorded_event *event,
			       uint64_t id)
{
	if (id_map_get(&recording->event_by_id, id) == event->index)
		return NULL;
	TRY(vector_push(&event->ids, id));
	return id_map_set(&recording->event_by_id, id, event->index);
}

const struct recorded_event *recording_event_of_id(const struct recording *recording, uint64_t id)
{
	uint32_t index = id_map_get(&recording->event_by_id, id);

	return index == NO_ID ? NULL : recording->events.items[index];
}

/* All events keep the id in the same place. Records that a tool made up have 0 there. */
const struct recorded_event *recording_event_of(const struct recording *recording,
						const struct record *record)
{
	if (!recording->events.count || record->type >= RECORD_FIRST_OF_FILE)
		return NULL;
	const struct recorded_event *first = recording->events.items[0];
	uint64_t id = recording->events.count > 1 ? record_id(record, &first->attr) : 0;
	return id ? recording_event_of_id(recording, id) : first;
}

uint32_t recording_group_size(const struct recording *recording,
			      const struct recorded_event *leader)
{
	uint32_t end = leader->index;

	while (end < recording->events.count &&
	       recording->events.items[end]->leader == leader->index)
		end++;
	return end - leader->index;
}

const struct recorded_feature *recording_feature(const struct recording *recording, uint32_t number)
{
	vector_each(feature, &recording->features)
		if (feature->number == number)
			return feature;
	return NULL;
}

uint64_t recording_now(const struct recording *recording)
{
	return clock_read(recording->live_clock) + recording->live_clock_offset;
}

void recording_free(struct recording *recording)
{
	vector_each(event, &recording->events)
		vector_free(&(*event)->ids);
	vector_free(&recording->events);
	id_map_free(&recording->event_by_id);
	vector_free(&recording->command_line);
	vector_free(&recording->build_ids);
	vector_free(&recording->extras.commands);
	arena_free(&recording->extras.texts);
	notes_free(&recording->extras.notes);
	vector_free(&recording->cpus);
	vector_free(&recording->nodes);
	vector_free(&recording->pmus);
	vector_free(&recording->features);
	arena_free(&recording->arena);
	*recording = (struct recording){ 0 };
}
