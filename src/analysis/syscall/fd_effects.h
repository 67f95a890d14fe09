/* Keeps the names of a process's fds true, call by call. */
#pragma once

#include "analysis/syscall/call.h"
#include "analysis/syscall/tracees.h"

/* The other end of a socket. */
struct peer {
	const char *name; /* or NULL */
	bool is_tcp; /* otherwise the protocol is not known from this call */
};

/* An fd is forgotten as soon as a call that may close it starts: another thread can reuse it. */
void fds_follow_start(struct traced_process *process, const struct syscall *syscall,
		      const uint64_t *values);
MUST_CHECK struct error *fds_follow_end(struct traced_process *process, const struct call *call,
					struct peer peer);
