#include "recorder/flight.h"

enum { MOST_HELD = 100000 };

struct flight_entry {
	uint64_t time;
	size_t offset;
};

static int entry_compare(const void *left, const void *right)
{
	const struct flight_entry *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static struct error *flight_add(struct flight *flight, const struct record *record, uint64_t time)
{
	struct flight_entry entry = { time, flight->records.size };

	output_bytes(&flight->records, record, record->size);
	TRY(output_flush(&flight->records));
	return vector_push(&flight->entries, entry);
}

static void entries_give(struct flight *flight, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const void *record = flight->records.data + flight->entries.items[i].offset;
		struct record_stamp stamp;

		if (record_stamp_decode(record, flight->attr, &stamp))
			admission_add(flight->admission, record, &stamp, 0);
	}
}

/* Between snapshots, entries and records are in the same order. */
static void flight_give_older_half(struct flight *flight)
{
	struct flight_entry *entries = flight->entries.items;
	size_t given = flight->entries.count / 2, cut = entries[given].offset;

	entries_give(flight, given);
	flight->horizon = entries[given - 1].time;
	flight->records.size -= cut;
	memmove(flight->records.data, flight->records.data + cut, flight->records.size);
	flight->entries.count -= given;
	for (size_t i = 0; i < flight->entries.count; i++)
		entries[i] = (struct flight_entry){ entries[given + i].time,
						    entries[given + i].offset - cut };
}

void flight_hold(struct flight *flight, const struct record *record,
		 const struct record_stamp *stamp)
{
	if (error_discard(flight_add(flight, record, stamp->time)))
		admission_add(flight->admission, record, stamp, 0);
}

void flight_trim(struct flight *flight)
{
	if (flight->entries.count > MOST_HELD)
		flight_give_older_half(flight);
}

struct error *flight_add_sample(void *context, const struct record *record)
{
	struct flight *flight = context;
	struct record_stamp stamp;

	if (!record_stamp_decode(record, flight->attr, &stamp) || stamp.time < flight->horizon)
		return NULL;
	return flight_add(flight, record, stamp.time);
}

void flight_release(struct flight *flight)
{
	vector_sort(&flight->entries, entry_compare);
	entries_give(flight, flight->entries.count);
	flight_free(flight);
}

void flight_free(struct flight *flight)
{
	output_free(&flight->records);
	vector_free(&flight->entries);
	flight->records = (struct output){ 0 };
}
