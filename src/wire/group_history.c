#include "wire/group_history.h"

struct error *group_history_advance(struct group_history *history,
				    const struct recording *recording, const struct sample *sample,
				    uint64_t index, struct group_member *member)
{
	struct counter_value counter = counter_values_at(&sample->read, index);
	uint32_t id;

	*member = (struct group_member){ recording_event_of_id(recording, counter.id) };
	if (!member->event)
		return NULL;
	/* An inherited event has a counter in each thread, and all of them have its id. */
	uint64_t key[] = { counter.id,
			   member->event->attr.inherit ? (uint64_t)sample->sample_id.tid : 0 };
	TRY(interner_add(&history->counters, key, sizeof(key), &id));
	TRY(vector_extend(&history->last, (size_t)id + 1));
	uint64_t *last = &history->last.items[id];
	/* A counter that has fallen was opened anew. */
	member->period = counter.value - (counter.value >= *last ? *last : 0);
	*last = counter.value;
	return NULL;
}

void group_history_free(struct group_history *history)
{
	interner_free(&history->counters);
	vector_free(&history->last);
}
