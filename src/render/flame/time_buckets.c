#include "render/flame/time_buckets.h"

#include "base/clock.h"

/* Marks from FIRST_WAIT_MARK on are indexes in `waits`; the others hold doublings and a slice. */
enum { MAX_SLICES = 256, FIRST_WAIT_MARK = 64 * MAX_SLICES };
#define SHORTEST_SLICE (125 * MICROSECOND)

uint64_t time_buckets_length(const struct time_buckets *time_buckets)
{
	return SHORTEST_SLICE << time_buckets->doublings;
}

static uint64_t slices_before_anchor(const struct time_buckets *time_buckets)
{
	return time_buckets->before ?
		       (time_buckets->before - 1) / time_buckets_length(time_buckets) + 1 :
		       0;
}

static uint64_t last_slice(const struct time_buckets *time_buckets)
{
	return slices_before_anchor(time_buckets) +
	       time_buckets->after / time_buckets_length(time_buckets);
}

uint32_t time_buckets_count(const struct time_buckets *time_buckets)
{
	return (uint32_t)last_slice(time_buckets) + 1;
}

int64_t time_buckets_start(const struct time_buckets *time_buckets)
{
	return (int64_t)(time_buckets->anchor -
			 slices_before_anchor(time_buckets) * time_buckets_length(time_buckets));
}

static uint64_t last_nanosecond(struct interval time)
{
	return time.to > time.from ? time.to - 1 : time.to;
}

struct error *time_buckets_mark(struct time_buckets *time_buckets, struct interval time,
				uint32_t *mark)
{
	if (time_buckets->anchor == 0)
		time_buckets->anchor = time.to;
	uint64_t anchor = time_buckets->anchor, last = MAX(last_nanosecond(time), anchor) - anchor;

	if (time.to != 0 && time.from < anchor)
		time_buckets->before = MAX(time_buckets->before, anchor - time.from);
	time_buckets->after = MAX(time_buckets->after, last);
	while (last_slice(time_buckets) >= MAX_SLICES)
		time_buckets->doublings++;

	uint64_t length = time_buckets_length(time_buckets);
	*mark = time_buckets->doublings * MAX_SLICES + (uint32_t)(last / length);
	time_buckets->advanced = *mark > time_buckets->latest_mark;
	time_buckets->latest_mark = MAX(time_buckets->latest_mark, *mark);
	if (time.to == 0 || time.from >= anchor + last / length * length)
		return NULL;
	*mark = FIRST_WAIT_MARK + (uint32_t)time_buckets->waits.count;
	return vector_push(&time_buckets->waits, time);
}

struct slice_place time_buckets_place(const struct time_buckets *time_buckets, uint32_t mark)
{
	uint64_t start = (uint64_t)time_buckets_start(time_buckets),
		 length = time_buckets_length(time_buckets);

	if (mark < FIRST_WAIT_MARK) {
		uint64_t slice = (uint64_t)(mark % MAX_SLICES) >>
				 (time_buckets->doublings - mark / MAX_SLICES);

		return (struct slice_place){ (uint32_t)(slices_before_anchor(time_buckets) +
							slice) };
	}
	struct interval wait = time_buckets->waits.items[mark - FIRST_WAIT_MARK];
	uint64_t from = wait.from - start, slice = (last_nanosecond(wait) - start) / length;
	return (struct slice_place){ (uint32_t)slice, from / length != slice, from };
}

void time_buckets_free(struct time_buckets *time_buckets)
{
	vector_free(&time_buckets->waits);
}
