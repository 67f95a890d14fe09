#include "analysis/slow_calls.h"

struct kept_call {
	uint64_t duration;
	struct call_causes causes;
};

void call_causes_add(struct call_causes *causes, uint32_t id, uint64_t time)
{
	size_t least = 0;

	for (size_t i = 0; i < CALL_MAX_CAUSES; i++) {
		if (causes->times[i] && causes->ids[i] == id) {
			causes->times[i] += time;
			return;
		}
		least = causes->times[i] < causes->times[least] ? i : least;
	}
	if (time >= causes->times[least]) {
		causes->ids[least] = id;
		causes->times[least] = time;
	}
}

static void slow_count(struct slow_calls *slow, const struct kept_call *call)
{
	slow->shortest = slow->slow_count++ ? MIN(slow->shortest, call->duration) : call->duration;
	for (size_t i = 0; i < CALL_MAX_CAUSES; i++) {
		if (call->causes.times[i])
			slow->causes.items[call->causes.ids[i]].in_slow += call->causes.times[i];
	}
}

static int call_compare(const void *left, const void *right)
{
	const struct kept_call *a = left, *b = right;

	return (a->duration > b->duration) - (a->duration < b->duration);
}

static struct error *longest_offer(struct slow_calls *slow, const struct kept_call *call)
{
	if (slow->longest.count < MAX_SLOW_CALLS) {
		TRY(vector_push(&slow->longest, *call));
		if (slow->longest.count == MAX_SLOW_CALLS) /* what is sorted is a heap */
			vector_sort(&slow->longest, call_compare);
		return NULL;
	}
	struct kept_call *heap = slow->longest.items;
	size_t at = 0;

	if (call->duration <= heap[0].duration)
		return NULL;
	for (size_t child; (child = 2 * at + 1) < MAX_SLOW_CALLS; at = child) {
		child += child + 1 < MAX_SLOW_CALLS &&
			 heap[child + 1].duration < heap[child].duration;
		if (heap[child].duration >= call->duration)
			break;
		heap[at] = heap[child];
	}
	heap[at] = *call;
	return NULL;
}

struct error *slow_calls_add(struct slow_calls *slow, uint64_t duration,
			     const struct call_causes *causes)
{
	struct kept_call call = { duration, *causes };

	for (size_t i = 0; i < CALL_MAX_CAUSES; i++) {
		if (!causes->times[i])
			continue;
		TRY(vector_extend(&slow->causes, (size_t)causes->ids[i] + 1));
		slow->causes.items[causes->ids[i]].id = causes->ids[i];
		slow->causes.items[causes->ids[i]].in_all += causes->times[i];
	}
	slow->count++;
	if (!slow->threshold)
		return longest_offer(slow, &call);
	if (duration > slow->threshold)
		slow_count(slow, &call);
	return NULL;
}

static int cause_compare(const void *left, const void *right)
{
	const struct slow_cause *a = left, *b = right;

	if (a->excess != b->excess)
		return a->excess < b->excess ? 1 : -1;
	return (a->id > b->id) - (a->id < b->id);
}

void slow_calls_conclude(struct slow_calls *slow)
{
	size_t top = MIN((slow->count + 99) / 100, slow->longest.count);

	vector_sort(&slow->longest, call_compare);
	for (size_t i = slow->longest.count - top; i < slow->longest.count; i++)
		slow_count(slow, &slow->longest.items[i]);
	uint64_t others = slow->count - slow->slow_count;
	double ratio = others ? (double)slow->slow_count / (double)others : 0;

	vector_each(cause, &slow->causes) {
		double usual = (double)(cause->in_all - cause->in_slow) * ratio;

		cause->excess =
			(double)cause->in_slow > usual ? cause->in_slow - (uint64_t)usual : 0;
	}
	vector_sort(&slow->causes, cause_compare);
	while (slow->causes.count && !vector_last(&slow->causes)->excess)
		slow->causes.count--;
}

void slow_calls_free(struct slow_calls *slow)
{
	vector_free(&slow->causes);
	vector_free(&slow->longest);
}
