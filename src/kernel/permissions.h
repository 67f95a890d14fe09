/* What the kernel lets this process do with perf events. Every call asks afresh. */
#pragma once

#include <limits.h>

#include "base/common.h"

/* The kernel was built without perf events, or /proc/sys is hidden. */
#define PARANOID_UNKNOWN INT_MIN

struct permissions {
	int paranoid;
	/* Capabilities count only in the initial user namespace: elsewhere these are all false. */
	bool perfmon; /* CAP_PERFMON or CAP_SYS_ADMIN */
	bool admin, ptrace, syslog, lock_memory;
	bool user_namespace;
	bool seccomp; /* a filter is installed; it may or may not refuse perf_event_open */
};

struct permissions permissions_read(void);

/* The value of kernel.NAME, or `otherwise`. */
int64_t kernel_setting(const char *name, int64_t otherwise);

/*
 * Raises the soft limit by what it lacks for `more` fds, and no further: a host's children
 * inherit the limit, and select() breaks on an fd past 1023.
 */
void fds_make_room(size_t more);
/* Raises the soft limit to the hard one, which only a process's own main program may choose. */
void fds_raise_limit(void);
/* Whether that many more can be opened. */
bool fds_are_left(size_t count);
uint64_t fds_limit(void);
uint64_t fds_in_use(void);
