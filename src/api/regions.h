/* The whole of a set of regions, for the file that measures them and the one that sums them up. */
#pragma once

#include <pthread.h>

#include "api/api.h"
#include "base/interner.h"
#include "base/output.h"
#include "base/trie.h"
#include "capture/counters.h"

struct region_total {
	uint64_t calls, elapsed;
	uint64_t began_at; /* while it is open, which the same node can be only once at a time */
};

struct region_count {
	struct count total, at_begin;
};

struct region_thread {
	int32_t tid;
	struct tacho_counters *counters; /* NULL once the thread is known to have exited */
	pthread_mutex_t lock; /* against a summary, for all that follows */
	struct interner names;
	struct trie nesting; /* of name ids */
	uint32_t current;
	VECTOR(struct region_total) totals; /* by node */
	VECTOR(struct region_count) counts; /* by node, and within one by event */
};

struct region_summary {
	VECTOR(struct tacho_region) rows;
	struct output table;
	struct arena arena;
};

struct tacho_regions {
	char *events;
	/* The opening thread's, never started: it proves the events, and lends their names. */
	struct tacho_counters *model;
	size_t event_count;
	pthread_key_t own_thread;
	pthread_mutex_t lock; /* for `threads` */
	VECTOR(struct region_thread *) threads;
	struct region_summary summary;
};

void region_summary_free(struct region_summary *summary);
