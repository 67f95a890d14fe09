#include "recorder/merge.h"

struct merge_input {
	struct ring *ring;
	uint64_t due; /* this pass must get this far */
	const struct record *record; /* the ring's oldest, or NULL */
	struct record_stamp stamp;
};

struct error *merge_add_ring(struct merge *merge, struct ring *ring)
{
	TRY(vector_reserve(&merge->heap, merge->inputs.count + 1));
	return vector_push(&merge->inputs, (struct merge_input){ .ring = ring });
}

static bool input_peek(struct merge_input *input, const struct event_attr *attr)
{
	while ((input->record = ring_peek(input->ring)) &&
	       !record_stamp_decode(input->record, attr, &input->stamp))
		ring_advance(input->ring, input->record);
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
		    heap[child + 1]->stamp.time < heap[child]->stamp.time)
			child++;
		if (sinking->stamp.time <= heap[child]->stamp.time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

/* Gives how many inputs have a record that is due. */
static size_t heap_fill(struct merge *merge)
{
	size_t due = 0;

	vector_each(input, &merge->inputs) {
		ring_refresh(input->ring);
		input->due = input->ring->head;
	}
	merge->heap.count = 0;
	vector_each(input, &merge->inputs) {
		ring_refresh(input->ring);
		if (input_peek(input, merge->attr))
			merge->heap.items[merge->heap.count++] = input;
		due += input_is_due(input);
	}
	for (size_t at = merge->heap.count / 2; at-- > 0;)
		heap_sift_down(merge, at);
	return due;
}

void merge_pass(struct merge *merge)
{
	for (size_t due = heap_fill(merge); due > 0;) {
		struct merge_input *oldest = merge->heap.items[0];

		merge->take(merge->context, oldest->record, &oldest->stamp);
		due -= input_is_due(oldest);
		ring_advance(oldest->ring, oldest->record);
		if (!input_peek(oldest, merge->attr))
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
