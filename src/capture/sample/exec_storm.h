/*
 * Notices when execs come too fast to wake for. A wake at each exec and mapping lets the consumer
 * reach a short process's files and command line, but a script of tiny programs pays for seven
 * wakes of two threads in each process. In such a storm the drain polls the sideband, and the
 * consumer is woken only for a file that it may not have, and for a process that lasts. One thread
 * at a time.
 */
#pragma once

#include "base/clock.h"
#include "base/id_map.h"
#include "wire/record.h"

#define STORM_POLL_PERIOD MILLISECOND

enum { MAX_YOUNG_PROCESSES = 256 };

/* All zeros is ready. */
struct exec_storm {
	struct id_map
		known_files; /* hashes of the builds that have been mapped, with their paths */
	struct young_process {
		int32_t pid;
		uint64_t exec_time;
	} young[MAX_YOUNG_PROCESSES]; /* they have not exited */
	size_t young_count;
	uint64_t last_exec;
	unsigned quick_streak,
		brief_streak; /* processes in a row that came soon, and that did not last */
	bool has_news; /* since exec_storm_spares_consumer() was last asked */
};

/* For each record but samples, in the order of their times. */
void exec_storm_see(struct exec_storm *storm, const struct record *record, uint64_t time);
/* While it is, a pass is due in each STORM_POLL_PERIOD, and the sideband need wake none. */
bool exec_storm_is_on(const struct exec_storm *storm, uint64_t now);
/* Whether all the records since the last call can wait for the consumer's next wake. */
bool exec_storm_spares_consumer(struct exec_storm *storm, uint64_t now);
void exec_storm_free(struct exec_storm *storm);
