/*
 * The readings of a set of counters, and the arithmetic that keeps each a running total while the
 * descriptors behind it are closed and opened again. All zeros is empty.
 */
#pragma once

#include "base/id_map.h"
#include "capture/counters.h"

struct tally {
	struct count offset; /* what to add to the descriptor's count; it may wrap */
	struct count reset; /* what the total was at the last reset */
	struct count at_exit; /* the sum of the parts that a thread has left */
	bool unplaced; /* a pinned event that lost its counter */
};

struct tallies {
	VECTOR(struct reading) readings;
	VECTOR(struct tally) list; /* one for each reading */
	struct id_map by_place;
};

/* The latest reading of an event on a thread, or on a CPU if `tid` is -1; NO_ID if there is none.
 */
uint32_t tallies_find(const struct tallies *tallies, uint32_t event, int cpu, int tid);
MUST_CHECK struct error *tallies_add(struct tallies *tallies, const struct reading *reading,
				     uint32_t *slot);
/* A new descriptor, which counts from 0, takes over the reading. */
void tallies_resume(struct tallies *tallies, uint32_t slot);
/*
 * One CPU's part of the count of a thread that has exited. The parts add up to more than the
 * reading has, if that began late. Each has the time that the thread was enabled on any CPU.
 */
void tallies_settle(struct tallies *tallies, uint32_t slot, struct count part, bool may_multiplex);
void tallies_reset(struct tallies *tallies);
void tallies_free(struct tallies *tallies);

/* What the reading's descriptor has counted since it was opened. */
static inline void tallies_update(struct tallies *tallies, uint32_t slot, struct count count)
{
	tallies->readings.items[slot].count = count_plus(count, tallies->list.items[slot].offset);
}
