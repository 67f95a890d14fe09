/*
 * The threads and processes that a launched command starts, each with its own final counts. The
 * kernel gives those only for inherited events, and only as the thread exits. So this opens a
 * second copy of the plan for the threads to inherit, beside the counters that can be read at any
 * time.
 */
#pragma once

#include "capture/counters.h"
#include "capture/open_set.h"

struct offspring_news {
	enum { NEWS_STARTED, NEWS_RENAMED, NEWS_EXITED, NEWS_COUNTED } kind;
	int tid;
	int parent; /* started */
	char comm[COMM_SIZE]; /* renamed */
	uint32_t event; /* counted: once for each CPU */
	struct count count;
	uint64_t time;
	size_t arrival;
};

struct offspring;

/* `plan` has been opened, so that its attrs are settled. */
MUST_CHECK struct error *offspring_open(const struct plan *plan, struct offspring **offspring);
/* The inherited events, to be started and switched along with the others. */
struct open_set *offspring_events(struct offspring *offspring);
/* Readable when there is news. */
int offspring_descriptor(const struct offspring *offspring);
/* What has happened since the last call, in order. It lasts until the next. */
MUST_CHECK struct error *offspring_hear(struct offspring *offspring,
					const struct offspring_news **news, size_t *count);
/* Accepts NULL. */
void offspring_close(struct offspring *offspring);
