#include "analysis/history/history.h"

#include "base/clock.h"

/*
 * Each slice repeats the names, so short ones waste room. But a replay reads whole slices, and the
 * history drops whole slices.
 */
#define SLICE_LENGTH (60 * SECOND)
enum { MIN_SLICES = 16 };

static void oldest_drop(struct history *history)
{
	struct slice *oldest = history->slices.items[0];

	history->begins = MAX(history->begins, oldest->span.last);
	history->size -= oldest->size;
	slice_release(oldest);
	memmove((void *)history->slices.items, (void *)(history->slices.items + 1),
		--history->slices.count * VECTOR_ITEM_SIZE(&history->slices));
}

struct error *history_end_session(struct history *history)
{
	struct slice *slice;

	if (history->writer.entries.size == 0)
		return output_flush(&history->writer.entries);
	TRY(vector_reserve(&history->slices, history->slices.count + 1));
	TRY(slice_writer_copy(&history->writer, &slice));
	slice_writer_free(&history->writer);
	history->slices.items[history->slices.count++] = slice;
	history->size += slice->size;
	while (history->size > history->max_size)
		oldest_drop(history);
	return NULL;
}

struct error *history_add(struct history *history, struct session *session, const struct item *item,
			  const char *cgroup)
{
	if (history->writer.entries.size > history->max_size / MIN_SLICES)
		TRY(history_end_session(history));
	return slice_writer_add(&history->writer, session, item, cgroup);
}

struct error *history_advance(struct history *history, uint64_t time, struct losses losses)
{
	if (memcmp(losses.of, history->losses.of, sizeof(losses.of)) != 0) {
		struct losses new = losses_since(losses, history->losses);

		slice_writer_add_losses(&history->writer, time, &new);
		history->losses = losses;
	}
	if (time - history->writer_begins >= MIN(SLICE_LENGTH, history->max_age / MIN_SLICES)) {
		history->writer_begins = time;
		TRY(history_end_session(history));
	}
	while (history->slices.count &&
	       history->slices.items[0]->span.last + history->max_age < time)
		oldest_drop(history);
	return NULL;
}

struct error *history_snapshot_take(struct history *history, uint64_t time,
				    struct history_snapshot *snapshot)
{
	snapshot->recording = (struct recording){
		.events = history->recording->events,
		.arch = history->recording->arch,
		.clock = { CLOCK_MONOTONIC, 1, clock_read(CLOCK_REALTIME), clock_now() },
	};
	snapshot->span = (struct time_span){ MIN(history->begins, time), time };
	TRY(vector_reserve(&snapshot->slices, history->slices.count + 1));
	vector_each(slice, &history->slices)
		snapshot->slices.items[snapshot->slices.count++] = slice_hold(*slice);
	TRY(slice_writer_copy(&history->writer, &snapshot->slices.items[snapshot->slices.count]));
	snapshot->slices.count++;
	return NULL;
}

void history_free(struct history *history)
{
	vector_each(slice, &history->slices)
		slice_release(*slice);
	vector_free(&history->slices);
	slice_writer_free(&history->writer);
}

void history_snapshot_free(struct history_snapshot *snapshot)
{
	vector_each(slice, &snapshot->slices)
		slice_release(*slice);
	vector_free(&snapshot->slices);
}
