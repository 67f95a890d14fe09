#include "render/flame/slicer.h"

#include "base/clock.h"

/* Marks from FIRST_WAIT_MARK on are indexes in `waits`; the others hold doublings and a slice. */
enum { MAX_SLICES = 256, FIRST_WAIT_MARK = 64 * MAX_SLICES };
#define SHORTEST_SLICE (125 * MICROSECOND)

uint64_t slicer_length(const struct slicer *slicer)
{
	return SHORTEST_SLICE << slicer->doublings;
}

static uint64_t slices_before_anchor(const struct slicer *slicer)
{
	return slicer->before ? (slicer->before - 1) / slicer_length(slicer) + 1 : 0;
}

static uint64_t last_slice(const struct slicer *slicer)
{
	return slices_before_anchor(slicer) + slicer->after / slicer_length(slicer);
}

uint32_t slicer_count(const struct slicer *slicer)
{
	return (uint32_t)last_slice(slicer) + 1;
}

int64_t slicer_start(const struct slicer *slicer)
{
	return (int64_t)(slicer->anchor - slices_before_anchor(slicer) * slicer_length(slicer));
}

static uint64_t last_nanosecond(struct interval time)
{
	return time.to > time.from ? time.to - 1 : time.to;
}

struct error *slicer_mark(struct slicer *slicer, struct interval time, uint32_t *mark)
{
	if (slicer->anchor == 0)
		slicer->anchor = time.to;
	uint64_t anchor = slicer->anchor, last = MAXIMUM(last_nanosecond(time), anchor) - anchor;

	if (time.to != 0 && time.from < anchor)
		slicer->before = MAXIMUM(slicer->before, anchor - time.from);
	slicer->after = MAXIMUM(slicer->after, last);
	while (last_slice(slicer) >= MAX_SLICES)
		slicer->doublings++;

	uint64_t length = slicer_length(slicer);
	*mark = slicer->doublings * MAX_SLICES + (uint32_t)(last / length);
	slicer->advanced = *mark > slicer->latest_mark;
	slicer->latest_mark = MAXIMUM(slicer->latest_mark, *mark);
	if (time.to == 0 || time.from >= anchor + last / length * length)
		return NULL;
	*mark = FIRST_WAIT_MARK + (uint32_t)slicer->waits.count;
	return vector_push(&slicer->waits, time);
}

struct slice_place slicer_place(const struct slicer *slicer, uint32_t mark)
{
	uint64_t start = (uint64_t)slicer_start(slicer), length = slicer_length(slicer);

	if (mark < FIRST_WAIT_MARK) {
		uint64_t slice =
			(uint64_t)(mark % MAX_SLICES) >> (slicer->doublings - mark / MAX_SLICES);

		return (struct slice_place){ (uint32_t)(slices_before_anchor(slicer) + slice) };
	}
	struct interval wait = slicer->waits.items[mark - FIRST_WAIT_MARK];
	uint64_t from = wait.from - start, slice = (last_nanosecond(wait) - start) / length;
	return (struct slice_place){ (uint32_t)slice, from / length != slice, from };
}

void slicer_free(struct slicer *slicer)
{
	vector_free(&slicer->waits);
}
