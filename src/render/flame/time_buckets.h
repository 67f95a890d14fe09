/*
 * Cuts a recording into slices of time while it is read, before its length is known: whenever the
 * slices run out, each becomes twice as long. All zeros is a slicer that has seen no sample.
 */
#pragma once

#include "base/vector.h"

/* In nanoseconds. A wait lasts from `from` until just before `to`; other samples have no length. */
struct interval {
	uint64_t from, to;
};

struct time_buckets {
	uint64_t anchor; /* the time of the first sample that has one; a slice begins there */
	uint64_t before, after; /* how far the samples reach on either side of the anchor */
	uint32_t doublings;
	uint32_t latest_mark;
	bool advanced; /* the last mark began a new slice */
	VECTOR(struct interval) waits; /* those that crossed the end of a slice when they came */
};

/* Where a mark lies. */
struct slice_place {
	uint32_t slice; /* in which it ends */
	bool crosses; /* it is a wait that begins in an earlier slice */
	uint64_t from; /* of such a wait, since time_buckets_start() */
};

/* Gives a mark that stands for a sample's time. */
MUST_CHECK struct error *time_buckets_mark(struct time_buckets *time_buckets, struct interval time,
					   uint32_t *mark);

/* These hold after the last mark. */
uint64_t time_buckets_length(const struct time_buckets *time_buckets);
uint32_t time_buckets_count(const struct time_buckets *time_buckets);
/* When the first slice begins, which can be before the clock's 0. */
int64_t time_buckets_start(const struct time_buckets *time_buckets);
struct slice_place time_buckets_place(const struct time_buckets *time_buckets, uint32_t mark);

void time_buckets_free(struct time_buckets *time_buckets);
