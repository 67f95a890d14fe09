/* The CPU bandwidth limits of a process's cgroups, in version 1 or 2. Any thread may call. */
#pragma once

#include <limits.h>

#include "base/common.h"

/* The hierarchy that has the cpu controller. */
struct cpu_hierarchy {
	char root[PATH_MAX]; /* empty if none is mounted */
	bool is_first_version;
};

struct cpu_limit {
	uint32_t limit; /* the lowest, in thousandths of a CPU; 0 if there is none */
	uint64_t throttles; /* the periods in which a limit was reached, ever */
};

void cpu_hierarchy_find(struct cpu_hierarchy *hierarchy);
/* Over the process's cgroup and its ancestors. */
struct cpu_limit cpu_limit_read(const struct cpu_hierarchy *hierarchy, int pid);
