/* Opening the events of one site. The first open of each event settles its attr and its fate. */
#pragma once

#include "capture/open/event_fds.h"

/* How a site's group leaders begin. */
enum fd_slot_start {
	START_TRIAL, /* off for good: it is there to settle the attrs */
	START_OFF, /* until the set is told to start */
	START_AT_EXEC,
	START_ON,
};

bool cpu_is_offline(int cpu);
bool fd_slot_wants(const struct event_fds *set, const struct fd_slot *fd_slot, uint32_t event);

/*
 * Appends the site to the set, unless no event belongs there. After an error nothing is appended;
 * its number is ESRCH if the thread has gone, and ENODEV if the CPU has.
 */
MUST_CHECK struct error *fd_slot_open(struct event_fds *set, struct fd_slot fd_slot,
				      enum fd_slot_start start);
/* Opens the sites of one thread: on the given CPUs, and with `unbound` the one on no CPU. */
MUST_CHECK struct error *fd_slot_open_thread(struct event_fds *set, int tid,
					     const struct number_set *cpus, bool unbound,
					     enum fd_slot_start start);
/* Closes the sites from `first` up to `end`, which keep their places in the set. */
void fd_slot_close_range(struct event_fds *set, size_t first, size_t end);
