/*
 * The threads and processes that a launched command starts, each with its own final counts. The
 * kernel gives those only for inherited events, and only as the thread exits. So this opens a
 * second copy of the plan for the threads to inherit, beside the counters that can be read at any
 * time.
 */
#pragma once

#include "capture/count/reading.h"
#include "capture/open/event_fds.h"

struct child_event {
	enum { CHILD_STARTED, CHILD_RENAMED, CHILD_EXITED, CHILD_COUNTED } kind;
	int tid;
	int parent; /* started */
	char comm[COMM_SIZE]; /* renamed */
	uint32_t event; /* counted: once for each CPU */
	struct count count;
	uint64_t time;
	size_t arrival;
};

struct child_counts;

/* `plan` has been opened, so that its attrs are settled. */
MUST_CHECK struct error *child_counts_open(const struct plan *plan,
					   struct child_counts **child_counts);
/* The inherited events, to be started and switched along with the others. */
struct event_fds *child_counts_events(struct child_counts *child_counts);
/* Readable when there are child events to poll. */
int child_counts_fd(const struct child_counts *child_counts);
/* What has happened since the last call, in order. It lasts until the next. */
MUST_CHECK struct error *child_counts_poll(struct child_counts *child_counts,
					   const struct child_event **events, size_t *count);
/* Accepts NULL. */
void child_counts_close(struct child_counts *child_counts);
