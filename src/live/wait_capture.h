/*
 * The profiler's parts for --off-cpu, put together: the drain's tap, the watcher and the stage.
 * Without that option each function does nothing. The profiler's owner only.
 */
#pragma once

#include "live/live_source.h"
#include "live/wait_watcher.h"
#include "session/session.h"

/* Start with all zeros. */
struct wait_capture {
	const struct plan *plan; /* NULL without --off-cpu */
	struct live_source *live;
	struct wait_tap tap;
	struct recorded_event look_event;
	struct wait_watcher *watcher;
};

/* Once the live recording has its events and tracing data, and before the drain starts. */
MUST_CHECK struct error *wait_capture_open(struct wait_capture *waits, const struct plan *plan,
					   struct sampler *sampler, struct live_source *live);
MUST_CHECK struct error *wait_capture_add_stage(struct wait_capture *waits,
						struct session *session);
/* Once the drain has started. */
MUST_CHECK struct error *wait_capture_start(struct wait_capture *waits, struct prompt_walk *walk);
/* Whether switching the events of that name switches the measuring of waits. */
bool wait_capture_is_named(const struct wait_capture *waits, const char *name);
/* Measuring is on from `time`: begins the waits of the threads that are off the CPUs now. */
MUST_CHECK struct error *wait_capture_resume(struct wait_capture *waits, uint64_t time);
/* Queues a SOURCE_RECORD_FLUSH or SOURCE_RECORD_PAUSE. */
void wait_capture_mark(struct wait_capture *waits, uint32_t type, uint64_t time);
/* Before the drain stops or is closed. */
void wait_capture_stop(struct wait_capture *waits);
/* After the drain is closed. */
void wait_capture_free(struct wait_capture *waits);
