/* Opening the events of one site. The first open of each event settles its attr and its fate. */
#pragma once

#include "capture/open_set.h"

/* How a site's group leaders begin. */
enum site_start {
	START_TRIAL, /* off for good: it is there to settle the attrs */
	START_OFF, /* until the set is told to start */
	START_AT_EXEC,
	START_ON,
};

bool cpu_is_offline(int cpu);
bool site_wants(const struct open_set *set, const struct site *site, uint32_t event);

/*
 * Appends the site to the set, unless no event belongs there. After an error nothing is appended;
 * its number is ESRCH if the thread has gone, and ENODEV if the CPU has.
 */
MUST_CHECK struct error *site_open(struct open_set *set, struct site site, enum site_start start);
/* Opens the sites of one thread: on the given CPUs, and with `unbound` the one on no CPU. */
MUST_CHECK struct error *site_open_thread(struct open_set *set, int tid,
					  const struct number_set *cpus, bool unbound,
					  enum site_start start);
/* Closes the sites from `first` up to `end`, which keep their places in the set. */
void site_close_range(struct open_set *set, size_t first, size_t end);
