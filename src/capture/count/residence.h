/*
 * How long each thread has run on a CPU that its hardware counters are bound to. Such a counter's
 * time enabled also grows while the thread runs elsewhere, so it cannot show multiplexing. A dummy
 * that is bound and switched in the same way never waits for a counter, and its time running can.
 */
#pragma once

#include "capture/open/event_fds.h"

struct residence;

/* `residence` stays NULL if no counter is bound in that way. */
MUST_CHECK struct error *residence_open(const struct event_fds *counters,
					struct residence **residence);
/*
 * A dummy for each leader. Switch it on after the counters and off before them, and read it first:
 * a counter that was never multiplexed then has the longer time, and is not scaled.
 */
struct event_fds *residence_events(struct residence *residence);
/* In nanoseconds; 0 if it is not known. Accepts NULL. */
uint64_t residence_read(const struct residence *residence, const struct fd_slot *fd_slot,
			uint32_t leader);
/* Accepts NULL. */
void residence_close(struct residence *residence);
