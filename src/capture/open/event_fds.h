/* The open fds of a plan, for counters and the sampler alike. One thread at a time. */
#pragma once

#include "capture/open/fd_slot.h"

MUST_CHECK struct error *event_fds_open(struct event_fds *fds, struct plan *plan,
					const struct event_fds_options *options);
/* The error that says how many fds the plan needs, with `besides` more for the caller. */
RETURNS_ERROR struct error *event_fds_shortage(struct plan *plan,
					       const struct event_fds_options *options,
					       size_t besides);
MUST_CHECK struct error *event_fds_start(struct event_fds *fds);
/* The sideband event is left on. */
MUST_CHECK struct error *event_fds_switch(struct event_fds *fds, const char *name, bool on);
MUST_CHECK struct error *event_fds_switch_event(struct event_fds *fds, uint32_t event, bool on);
MUST_CHECK struct error *event_fds_follow_cpu(struct event_fds *fds, int cpu, bool online);
/* For a thread that inherited nothing. It is no error if the thread has gone. */
MUST_CHECK struct error *event_fds_add_thread(struct event_fds *fds, int tid);
void event_fds_remove_thread(struct event_fds *fds, int tid);
void event_fds_close(struct event_fds *fds);
