/* The whole of a set of regions, for the files that measure them and sum them up. */
#pragma once

#include <pthread.h>

#include "api/api.h"
#include "base/interner.h"
#include "base/output.h"
#include "base/trie.h"
#include "capture/count/counters.h"

struct region_total {
	uint64_t calls, elapsed;
	uint64_t began_at; /* while it is open, which the same node can be only once at a time */
};

struct region_count {
	struct count total, at_begin;
};

struct region_thread {
	struct tacho_counters *counters;
	pthread_mutex_t lock; /* against a summary, for all that follows */
	struct interner names;
	struct trie nesting; /* of name ids */
	uint32_t current;
	VECTOR(struct region_total) totals; /* by node */
	VECTOR(struct region_count) counts; /* by node, and within one by event */
};

/* One node of a thread's nesting, copied so that it outlives the thread. */
struct region_row {
	const char *name; /* in the regions' `names` */
	uint64_t calls, elapsed;
	uint32_t depth;
};

struct region_rows {
	VECTOR(struct region_row) list; /* each region before those within it */
	VECTOR(struct count) counts; /* by row, and within one by event */
};

/* A thread that has begun a region. Once it is known to have exited, only its rows are kept. */
struct region_owner {
	struct region_thread *thread; /* or NULL */
	size_t first_row; /* in the regions' `exited` */
	uint32_t row_count;
	int32_t tid;
};

struct region_summary {
	VECTOR(struct tacho_region) rows;
	struct output table;
	struct arena arena;
};

struct tacho_regions {
	char *events;
	/*
	 * The opening thread's counters, never started: they check the events and own their names.
	 */
	struct tacho_counters *model;
	size_t event_count;
	pthread_key_t own_thread;
	struct region_summary summary;
	pthread_mutex_t lock; /* for all that follows; taken before any thread's */
	VECTOR(struct region_owner) owners;
	VECTOR(size_t) living; /* the owners that still have their thread, in no order */
	size_t next_to_check; /* in `living` */
	struct region_rows exited;
	struct interner names;
};

/* Appends the thread's rows. The caller holds the regions' lock. */
MUST_CHECK struct error *region_rows_add(struct region_rows *rows, struct tacho_regions *regions,
					 struct region_thread *thread);
void region_rows_free(struct region_rows *rows);

void region_summary_free(struct region_summary *summary);
