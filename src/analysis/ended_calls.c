#include "analysis/ended_calls.h"

/* Of the thread's latest call in the ring, or 0. */
static uint64_t latest_number(const struct ended_calls *calls, int32_t tid)
{
	uint32_t index = id_map_get(&calls->latest_by_tid, (uint32_t)tid);

	return index == NO_ID ? 0 : calls->count - (calls->count - 1 - index) % MAX_ENDED_CALLS;
}

struct error *ended_calls_add(struct ended_calls *calls, struct ended_call call,
			      struct slow_calls *slow)
{
	uint32_t index = (uint32_t)(calls->count % MAX_ENDED_CALLS);

	TRY(vector_extend(&calls->ring, (size_t)index + 1));
	struct ended_call *slot = &calls->ring.items[index];

	if (calls->count >= MAX_ENDED_CALLS) {
		TRY(slow_calls_add(slow, slot->end - slot->start, &slot->causes));
		calls->passed_until = slot->end;
		if (id_map_get(&calls->latest_by_tid, (uint32_t)slot->tid) == index)
			id_map_remove(&calls->latest_by_tid, (uint32_t)slot->tid);
	}
	call.previous = latest_number(calls, call.tid);
	*slot = call;
	calls->count++;
	return id_map_set(&calls->latest_by_tid, (uint32_t)call.tid, index);
}

struct ended_call *ended_calls_find(struct ended_calls *calls, int32_t tid, uint64_t start,
				    uint64_t end)
{
	for (uint64_t number = latest_number(calls, tid);
	     number > calls->count - calls->ring.count;) {
		struct ended_call *call = &calls->ring.items[(number - 1) % MAX_ENDED_CALLS];

		if (call->end <= start)
			break;
		if (call->start < end)
			return call;
		number = call->previous;
	}
	return NULL;
}

struct error *ended_calls_finish(struct ended_calls *calls, struct slow_calls *slow)
{
	vector_each(call, &calls->ring)
		TRY(slow_calls_add(slow, call->end - call->start, &call->causes));
	return NULL;
}

void ended_calls_free(struct ended_calls *calls)
{
	vector_free(&calls->ring);
	id_map_free(&calls->latest_by_tid);
}
