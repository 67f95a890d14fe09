/* A wait is a sample that lasts: its time is the wait's end, and its period the wait's length. */
#pragma once

#include "session/event_kind.h"
#include "session/session.h"

/* Blocked, or waiting for a CPU. recorded_is_runnable() of its event tells which. */
static inline bool item_is_wait(const struct item *item)
{
	return item->kind == ITEM_SAMPLE && item->period > 0 && recorded_is_wait(item->event);
}

/*
 * The facts of a wait, or of a lock-held-time sample (wire/wait.h); false for any other item. A
 * wait that was stored without facts is one whole wait of unknown kind.
 */
static inline bool item_wait_facts(const struct item *item, struct wait_facts *facts)
{
	if (item->kind != ITEM_SAMPLE || !recorded_has_wait_facts(item->event))
		return false;
	if (!wait_facts_decode(item->sample->raw, facts))
		*facts = (struct wait_facts){ .count = 1 };
	return true;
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
