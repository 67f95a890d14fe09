/* A wait is a sample that lasts: its time is the wait's end, and its period the wait's length. */
#pragma once

#include "session/event_kind.h"
#include "session/session.h"

static inline bool item_is_wait(const struct item *item)
{
	return item->kind == ITEM_SAMPLE && item->period > 0 && recorded_is_off_cpu(item->event);
}

static inline uint64_t wait_start(const struct item *wait)
{
	return wait->time - MIN(wait->period, wait->time);
}

/* Room for a part of a wait. */
struct wait_part {
	struct item item;
	struct sample sample;
};

/* The wait as if it had lasted only from `start` to `end`. Its record is still the whole wait's. */
static inline const struct item *wait_cut(const struct item *wait, uint64_t start, uint64_t end,
					  struct wait_part *part)
{
	part->sample = *wait->sample;
	part->item = *wait;
	part->item.sample = &part->sample;
	part->item.time = part->sample.sample_id.time = end;
	part->item.period = part->sample.period = end - start;
	return &part->item;
}
