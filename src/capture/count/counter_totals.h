/*
 * The readings of a set of counters, and the arithmetic that keeps each a running total while the
 * fds behind it are closed and opened again. All zeros is empty.
 */
#pragma once

#include "base/id_map.h"
#include "capture/count/reading.h"

struct counter_total {
	struct count offset; /* what to add to the fd's count; it may wrap */
	struct count reset; /* what the total was at the last reset */
	struct count at_exit; /* the sum of the parts that a thread has left */
	bool unplaced; /* a pinned event that lost its counter */
};

struct counter_totals {
	VECTOR(struct reading) readings;
	VECTOR(struct counter_total) list; /* one for each reading */
	struct id_map by_place;
};

/*
 * The latest reading of an event on a thread, or on a CPU if `tid` is -1; NO_ID if there is none.
 */
uint32_t counter_totals_find(const struct counter_totals *counter_totals, uint32_t event, int cpu,
			     int tid);
MUST_CHECK struct error *counter_totals_add(struct counter_totals *counter_totals,
					    const struct reading *reading, uint32_t *slot);
/* A new fd, which counts from 0, takes over the reading. */
void counter_totals_resume(struct counter_totals *counter_totals, uint32_t slot);
/*
 * One CPU's part of the count of a thread that has exited. The parts add up to more than the
 * reading has, if that began late. Each has the time that the thread was enabled on any CPU.
 */
void counter_totals_settle(struct counter_totals *counter_totals, uint32_t slot, struct count part,
			   bool may_multiplex);
void counter_totals_reset(struct counter_totals *counter_totals);
void counter_totals_free(struct counter_totals *counter_totals);

/* What the reading's fd has counted since it was opened. */
static inline void counter_totals_update(struct counter_totals *counter_totals, uint32_t slot,
					 struct count count)
{
	counter_totals->readings.items[slot].count =
		count_plus(count, counter_totals->list.items[slot].offset);
}
