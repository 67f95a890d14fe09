/*
 * A slice is a short part of a history that can be read alone: a run of entries, each a tag and
 * some numbers in LEB128. Whatever a sample refers to is defined by an earlier entry of the same
 * slice. Each kind of definition is numbered from 1, and 0 refers to none.
 */
#pragma once

#include <stdatomic.h>

#include "analysis/time_spans.h"

enum slice_tag {
	SLICE_TEXT, /* size, the bytes, a NUL */
	SLICE_TASK, /* pid, tid, name, process name, cgroup */
	SLICE_DSO, /* path, name, flags, object's kind plus one; then a struct build_id */
	SLICE_FUNCTION, /* dso, kind, gap, is folded, start, size, name, linkage name, others, file
			 */
	/* dso, offset, is return, cut, count; then for each frame function, file, line, start line
	 */
	SLICE_LOCATION,
	SLICE_STACK, /* how far back the callers' stack was defined, location */
	/* time, event, task, stack, location, period, CPU mode, end, is unsampled */
	SLICE_SAMPLE,
	/*
	 * Makes the next sample a wait: kind, flags, count, owner, address, waker, CPU limit, and
	 * the location of the lock's variable.
	 */
	SLICE_WAIT_FACTS,
	SLICE_RECORD, /* of a fork, an exec or an exit: time, type, misc, pid, tid */
	SLICE_LOSSES, /* time; then a struct losses, since the last such entry */
};

enum { SLICE_DSO_IN_KERNEL = 1, SLICE_DSO_IS_JIT = 2, SLICE_DSO_IS_LANGUAGE = 4 };
enum { SLICE_WAIT_UNFINISHED = 1, SLICE_WAIT_CONTINUED = 2, SLICE_WAIT_PREEMPTED = 4 };

/* A time is stored as its distance from the last one, with the sign in the lowest bit. */
static inline uint64_t slice_time_encode(uint64_t time, uint64_t last)
{
	return time >= last ? (time - last) << 1 : (last - time) << 1 | 1;
}

static inline uint64_t slice_time_decode(uint64_t distance, uint64_t last)
{
	return distance & 1 ? last - (distance >> 1) : last + (distance >> 1);
}

/* It never changes, so any thread that holds it may read it. */
struct slice {
	atomic_uint holders;
	struct time_span span; /* of its entries, from the start of the longest wait */
	size_t size;
	uint8_t entries[];
};

static inline struct slice *slice_hold(struct slice *slice)
{
	atomic_fetch_add(&slice->holders, 1);
	return slice;
}

static inline void slice_release(struct slice *slice)
{
	if (atomic_fetch_sub(&slice->holders, 1) == 1)
		free(slice);
}
