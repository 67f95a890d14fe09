/*
 * Saves what dies with a process: its command line and its binaries. A compiler may live for less
 * time than its samples spend in the queue, so execs and mappings also come here, by a short cut.
 */
#pragma once

#include "kernel/cmdline.h"
#include "object/object_set.h"
#include "recorder/queue.h"

#define PREFETCH_PID_CLASSES 256

/* Start with prefetch_init(). */
struct prefetch {
	struct queue queue;
	struct recording *recording; /* gets the command lines */
	enum cmdline_policy cmdlines;
	struct arena command_lines; /* their texts */
	struct object_set *objects; /* pins the binaries; may be NULL */
	VECTOR(struct pending_exec) unread; /* execs whose words were not in place yet */
	uint64_t last_mapped[PREFETCH_PID_CLASSES]; /* a time, for the pids that leave that
						       remainder */
};

MUST_CHECK struct error *prefetch_init(struct prefetch *prefetch, struct recording *recording);
/* For the queue's producer, which then publishes it. Most records are of no interest. */
void prefetch_offer(struct prefetch *prefetch, const struct record *record, uint64_t time);
/* For the consumer, as are the rest. */
MUST_CHECK struct error *prefetch_run(struct prefetch *prefetch);
/* For a process that was there before the recording. */
MUST_CHECK struct error *prefetch_add_process(struct prefetch *prefetch, int pid);
/* Whether the process may have mapped code after that time, as far as the last run has seen. */
bool prefetch_has_mapped_since(const struct prefetch *prefetch, int32_t pid, uint64_t time);
void prefetch_free(struct prefetch *prefetch);
