#include "capture/sample/overwrite.h"

enum { MAX_HELD = 100000 };

struct overwrite_entry {
	uint64_t time;
	size_t offset;
};

static int entry_compare(const void *left, const void *right)
{
	const struct overwrite_entry *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static struct error *overwrite_add(struct overwrite *overwrite, const struct record *record,
				   uint64_t time)
{
	struct overwrite_entry entry = { time, overwrite->records.size };

	output_bytes(&overwrite->records, record, record->size);
	TRY(output_flush(&overwrite->records));
	return vector_push(&overwrite->entries, entry);
}

static void entries_give(struct overwrite *overwrite, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const void *record = overwrite->records.data + overwrite->entries.items[i].offset;
		struct sample_id sample_id;

		if (sample_id_decode(record, overwrite->attr, &sample_id))
			backpressure_add(overwrite->backpressure, record, &sample_id, 0);
	}
}

/* Between snapshots, entries and records are in the same order. */
static void overwrite_give_older_half(struct overwrite *overwrite)
{
	struct overwrite_entry *entries = overwrite->entries.items;
	size_t given = overwrite->entries.count / 2, cut = entries[given].offset;

	entries_give(overwrite, given);
	overwrite->horizon = entries[given - 1].time;
	overwrite->records.size -= cut;
	memmove(overwrite->records.data, overwrite->records.data + cut, overwrite->records.size);
	overwrite->entries.count -= given;
	for (size_t i = 0; i < overwrite->entries.count; i++)
		entries[i] = (struct overwrite_entry){ entries[given + i].time,
						       entries[given + i].offset - cut };
}

void overwrite_hold(struct overwrite *overwrite, const struct record *record,
		    const struct sample_id *sample_id)
{
	if (error_discard(overwrite_add(overwrite, record, sample_id->time)))
		backpressure_add(overwrite->backpressure, record, sample_id, 0);
}

void overwrite_trim(struct overwrite *overwrite)
{
	if (overwrite->entries.count > MAX_HELD)
		overwrite_give_older_half(overwrite);
}

struct error *overwrite_add_sample(void *context, const struct record *record)
{
	struct overwrite *overwrite = context;
	struct sample_id sample_id;

	if (!sample_id_decode(record, overwrite->attr, &sample_id) ||
	    sample_id.time < overwrite->horizon)
		return NULL;
	return overwrite_add(overwrite, record, sample_id.time);
}

void overwrite_release(struct overwrite *overwrite)
{
	vector_sort(&overwrite->entries, entry_compare);
	entries_give(overwrite, overwrite->entries.count);
	overwrite_free(overwrite);
}

void overwrite_free(struct overwrite *overwrite)
{
	output_free(&overwrite->records);
	vector_free(&overwrite->entries);
	overwrite->records = (struct output){ 0 };
}
