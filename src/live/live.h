/*
 * A capture in progress, as a source of records in the order of their times, beginning with those
 * that describe what existed before it. A thread of its own drains the rings into a bounded queue.
 *
 *	live_open(), session_open() on live_source(), live_start()
 *	whenever live_fd() is readable: live_collect(), then session_next() until ITEM_WAIT
 *	live_stop(), live_collect(), then session_next() until ITEM_END
 *	session_close(), live_close()
 *
 * One thread at a time calls everything here.
 */
#pragma once

#include "capture/open/plan.h"
#include "capture/sample/losses.h"
#include "kernel/cmdline.h"
#include "symbols/object_set.h"
#include "wire/source.h"

/* All zeros is a valid set. */
struct live_options {
	size_t ring_size; /* in bytes; 0 to suit the samples */
	uint64_t flush_period; /* the longest that a sample waits in a ring; 0 for 100 ms */
	unsigned not_synthesized; /* enum synthesis_part */
	enum cmdline_policy cmdlines;
	int realtime_priority; /* SCHED_FIFO's, for the thread that drains; or 0 */
};

struct live;

/* The plan has been through sampling_configure(), and outlives the capture. */
MUST_CHECK struct error *live_open(struct plan *plan, const struct live_options *options,
				   struct live **live);
/* Its recording has the events, less the tracker, and gains each command line as it is seen. */
struct source *live_source(struct live *live);
/*
 * Starts sampling, or arms it for a command's exec. `objects`, the session's, pins each binary as
 * soon as it is mapped; it may be NULL.
 */
MUST_CHECK struct error *live_start(struct live *live, struct object_set *objects);
/*
 * For a new session, once the old one has given ITEM_WAIT: the source describes the kernel again,
 * and those of the processes that still run. The recording forgets its command lines, whose texts
 * become the caller's.
 */
MUST_CHECK struct error *live_start_over(struct live *live, struct object_set *objects,
					 const struct number_set *pids,
					 struct arena *command_lines);

/* Readable when there are records to collect, and at least once in each flush period. */
int live_fd(const struct live *live);
/* Lets the source hand out all that is in the queue now. Work on it is therefore bounded. */
void live_collect(struct live *live);
/* Moves all that the kernel has written so far to the queue, even from overwritten rings. */
MUST_CHECK struct error *live_snapshot(struct live *live);

/* Switches the events of that name, or all for NULL. Tasks and mappings are followed throughout. */
MUST_CHECK struct error *live_switch(struct live *live, const char *name, bool on);
/* For each WAKE_CPU of the loop. */
MUST_CHECK struct error *live_follow_cpu(struct live *live, int cpu, bool online);
/* Since the start. */
struct losses live_losses(struct live *live);

/*
 * Ends sampling and takes a last snapshot. The source ends after the next live_collect().
 * `command_time` is the CPU time of a launched command that has exited; otherwise 0.
 */
MUST_CHECK struct error *live_stop(struct live *live, uint64_t command_time);
void live_close(struct live *live);
DEFINE_CLEANUP(struct live, live_close)
