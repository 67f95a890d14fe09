/*
 * The thread that learns from /proc what the kernel's records do not say about waits: where a
 * blocked thread is and what for, how long threads waited for a CPU, and whether their cgroup was
 * throttled. It follows the switches (capture/sample/wait_tap.h), and queues what it finds behind
 * every record from before, so the off-CPU stage can tell whether a thread ran while it was read.
 * One other thread, the owner, calls everything here.
 */
#pragma once

#include "capture/sample/drain.h"
#include "live/prompt_walk.h"

struct wait_watcher_options {
	const struct plan *plan;
	struct drain *drain; /* it has started */
	struct wait_tap *tap;
	const struct recorded_event *look_event;
	struct prompt_walk *walk;
};

struct wait_watcher;

/* It must be closed even after an error. */
MUST_CHECK struct error *wait_watcher_start(const struct wait_watcher_options *options,
					    struct wait_watcher **watcher);
/* Ends the thread after a last round. Accepts NULL. */
void wait_watcher_close(struct wait_watcher *watcher);
