/*
 * When each thread ran on which CPU, and who woke it, from the best that a recording has: the
 * scheduler's tracepoints, switch records, or the time between a thread's waits. A run is given
 * only if both of its ends were seen, with no loss between them.
 */
#pragma once

#include "session/session.h"

enum run_end { RUN_PREEMPTED, RUN_SLEEPS, RUN_AWAITS_IO, RUN_EXITS };

struct run {
	int32_t tid;
	uint32_t cpu;
	uint64_t start, end;
	enum run_end reason;
	const char *comm;
};

struct wakeup {
	int32_t tid, waker_tid; /* the waker is 0 if it is not known */
	uint32_t cpu;
	uint64_t time;
	const char *comm;
};

/* Each CPU's runs come in order. */
struct run_visitor {
	void *context;
	void (*run)(void *context, const struct run *run);
	void (*wakeup)(void *context, const struct wakeup *wakeup);
};

struct runs;

MUST_CHECK struct error *runs_open(const struct recording *recording, struct run_visitor visitor,
				   struct runs **runs);
/* Takes any item. Its task must last until runs_finish(). */
MUST_CHECK struct error *runs_add(struct runs *runs, const struct item *item);
/* Whether the event's samples are runs and wake-ups. */
bool runs_show(const struct runs *runs, const struct recorded_event *event);
/* Visits what was held back, or says why the recording shows no runs. */
void runs_finish(struct runs *runs, struct notes *notes);
void runs_close(struct runs *runs);
