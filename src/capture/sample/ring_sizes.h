/* How the two rings of a CPU share what a user may lock in memory. */
#pragma once

#include "base/common.h"

enum {
	/* Hardware starts with a burst of up to eight samples, each with a stack copy of 64 KiB. */
	RING_ENOUGH_FOR_STACKS = 512 << 10,
	/* Any user may lock 516 KiB for each CPU, which holds this and the usual sideband ring. */
	RING_ENOUGH = 256 << 10,
	SIDEBAND_RING_USUAL = 128 << 10,
};

/* In bytes, and powers of two. */
struct ring_sizes {
	size_t samples;
	size_t sideband; /* 0 if the sideband shares the sample ring */
	size_t sideband_wanted; /* what `sideband` began as */
	size_t enough; /* the sideband ring shrinks to keep `samples` at this size */
	size_t aux, aux_enough; /* of a hardware trace's area, or 0 */
};

/* Moves to the next best sizes, which take less memory. False if there are none. */
bool ring_sizes_shrink(struct ring_sizes *sizes);
