/*
 * Cuts a recording into slices of time while it is read, before its length is known: whenever the
 * slices run out, each becomes twice as long. All zeros is a slicer that has seen no sample.
 */
#pragma once

#include "base/clock.h"
#include "base/common.h"

enum { SLICES_MOST = 256 };
#define SLICE_SHORTEST (125 * MICROSECOND)

struct slicer {
	uint64_t start; /* the time of the first sample that has one */
	uint64_t latest; /* since the start */
	uint32_t doublings;
};

static inline uint64_t slicer_length(const struct slicer *slicer)
{
	return SLICE_SHORTEST << slicer->doublings;
}

static inline uint32_t slicer_count(const struct slicer *slicer)
{
	return (uint32_t)(slicer->latest / slicer_length(slicer)) + 1;
}

/* A mark that stands for the time, from which slicer_slice() tells its slice. */
static inline uint32_t slicer_mark(struct slicer *slicer, uint64_t time)
{
	if (slicer->start == 0)
		slicer->start = time;
	uint64_t elapsed = time > slicer->start ? time - slicer->start : 0;
	slicer->latest = MAXIMUM(slicer->latest, elapsed);
	while (elapsed / SLICES_MOST >= slicer_length(slicer))
		slicer->doublings++;
	return slicer->doublings * SLICES_MOST + (uint32_t)(elapsed / slicer_length(slicer));
}

/* After the last mark. */
static inline uint32_t slicer_slice(const struct slicer *slicer, uint32_t mark)
{
	return (uint32_t)((uint64_t)(mark % SLICES_MOST) >>
			  (slicer->doublings - mark / SLICES_MOST));
}
