/* Keeps the names of a process's fds true, call by call. */
#pragma once

#include "analysis/syscall/table.h"
#include "analysis/syscall/tracees.h"

/* An fd is forgotten as soon as a call that may close it starts: another thread can reuse it. */
void fds_follow_start(struct traced_process *process, const struct syscall *syscall,
		      const uint64_t *values);
/* `texts` are as in struct call, and `peer` is the other end of a new connection, or NULL. */
MUST_CHECK struct error *fds_follow_end(struct traced_process *process,
					const struct syscall *syscall, const uint64_t *values,
					const char *const *texts, const char *peer, int64_t result);
