/* Opens a plan's events on threads that are running, so that each is measured exactly once. */
#pragma once

#include "capture/open/fd_slot.h"

struct attach_request {
	const struct number_set *cpus; /* as for fd_slot_open_thread() */
	bool unbound;
	enum fd_slot_start start;
};

/* Appends fd slots, some of which may be closed again by the time that it returns. */
MUST_CHECK struct error *attach_threads(struct event_fds *fds,
					const struct attach_request *request);
