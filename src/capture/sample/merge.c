#include "capture/sample/merge.h"

/* An mmap record with the longest path, and the PERF_RECORD_LOST that would come before it. */
enum { MAX_SIDEBAND_SIZE = 4096 + 512 };

struct merge_input {
	struct ring *ring;
	bool is_sideband;
	uint64_t full_at; /* the ring's head when it was last seen full, or 0 */
	uint64_t gap_at; /* the position of the last gap that was reported */
	uint64_t due; /* this pass must get this far */
	const struct record *record; /* the ring's oldest, or NULL */
	const char *end; /* of that record */
	struct sample_id sample_id;
};

struct error *merge_add_ring(struct merge *merge, struct ring *ring, bool is_sideband)
{
	TRY(vector_reserve(&merge->heap, merge->inputs.count + 1));
	return vector_push(&merge->inputs,
			   (struct merge_input){ .ring = ring, .is_sideband = is_sideband });
}

static void input_refresh(struct merge_input *input)
{
	struct ring *ring = input->ring;

	if (ring_refresh(ring) && input->is_sideband &&
	    ring->head - ring->given_back + MAX_SIDEBAND_SIZE > ring->size)
		input->full_at = ring->head;
}

/*
 * The kernel reports a loss only once it is over, and the samples of that time are in other rings.
 * So a gap is reported where it begins: right after the last record that fitted.
 */
static void gap_report(struct merge *merge, struct merge_input *input)
{
	uint64_t position = input->ring->read;
	bool is_reported = input->record && input->record->type == PERF_RECORD_LOST;

	if (position == input->gap_at ||
	    (!is_reported && (!position || position != input->full_at)))
		return;
	input->gap_at = position;
	merge->gap(merge->context,
		   is_reported ? input->sample_id.time : recording_now(merge->recording));
}

static bool input_peek(struct merge *merge, struct merge_input *input)
{
	while ((input->record = ring_peek(input->ring)) &&
	       !sample_id_decode(input->record, merge->attr, &input->sample_id))
		ring_advance(input->ring, input->record);
	input->end = input->record ? (const char *)input->record + input->record->size : NULL;
	if (input->is_sideband)
		gap_report(merge, input);
	return input->record;
}

static bool input_is_due(const struct merge_input *input)
{
	return input->record && input->ring->read < input->due;
}

static void heap_sift_down(struct merge *merge, size_t at)
{
	struct merge_input **heap = merge->heap.items, *sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
		if (child + 1 < merge->heap.count &&
		    heap[child + 1]->sample_id.time < heap[child]->sample_id.time)
			child++;
		if (sinking->sample_id.time <= heap[child]->sample_id.time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

/* Returns how many inputs have a record that is due. */
static size_t heap_fill(struct merge *merge)
{
	size_t due = 0;

	vector_each(input, &merge->inputs) {
		input_refresh(input);
		input->due = input->ring->head;
	}
	merge->heap.count = 0;
	vector_each(input, &merge->inputs) {
		input_refresh(input);
		if (input_peek(merge, input))
			merge->heap.items[merge->heap.count++] = input;
		due += input_is_due(input);
	}
	for (size_t at = merge->heap.count / 2; at-- > 0;)
		heap_sift_down(merge, at);
	return due;
}

/*
 * A sample with a copy of a stack has fields at both of its ends, 64 KiB apart. With many rings
 * neither is in the cache, so they are fetched while the record before it is taken.
 */
static void successors_prefetch(const struct merge *merge)
{
	enum { LINE = 64, HEAD_SIZE = 6 * LINE, MIN_SIZE = 1024 };

	for (size_t child = 1; child <= 2 && child < merge->heap.count; child++) {
		const struct merge_input *input = merge->heap.items[child];
		const char *start = (const char *)input->record;

		if (input->end - start < MIN_SIZE)
			continue;
		for (size_t at = 0; at < HEAD_SIZE; at += LINE)
			__builtin_prefetch(start + at);
		__builtin_prefetch(input->end - 1);
		__builtin_prefetch(input->end);
	}
}

void merge_pass(struct merge *merge)
{
	for (size_t due = heap_fill(merge); due > 0;) {
		struct merge_input *oldest = merge->heap.items[0];

		successors_prefetch(merge);
		merge->ring = oldest->ring;
		merge->take(merge->context, oldest->record, &oldest->sample_id);
		due -= input_is_due(oldest);
		ring_advance(oldest->ring, oldest->record);
		if (!input_peek(merge, oldest))
			merge->heap.items[0] = merge->heap.items[--merge->heap.count];
		due += input_is_due(oldest);
		heap_sift_down(merge, 0);
	}
}

void merge_free(struct merge *merge)
{
	vector_free(&merge->inputs);
	vector_free(&merge->heap);
}
