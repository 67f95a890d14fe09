/*
 * Saves what dies with a process: its command line and its binaries. A compiler may live for less
 * time than its samples spend in the queue, so execs and mappings also come here, by a short cut.
 */
#pragma once

#include "object/object_set.h"
#include "recorder/queue.h"

/* Start with scout_init(). */
struct scout {
	struct queue queue;
	struct recording *recording; /* gets the command lines */
	struct object_set *objects; /* pins the binaries; may be NULL */
	VECTOR(struct scout_exec) unread; /* execs whose words were not in place yet */
};

MUST_CHECK struct error *scout_init(struct scout *scout, struct recording *recording);
/* For the queue's producer, which then publishes it. Most records are of no interest. */
void scout_offer(struct scout *scout, const struct record *record, uint64_t time);
/* For the consumer, as are the rest. */
MUST_CHECK struct error *scout_run(struct scout *scout);
/* For a process that was there before the recording. */
MUST_CHECK struct error *scout_add_process(struct scout *scout, int pid);
void scout_free(struct scout *scout);
