/* The CPU bandwidth limits of a process's cgroups, in version 1 or 2. Any thread may call. */
#pragma once

#include "kernel/cgroup.h"

#define CPU_CONTROLLER "cpu"

struct cpu_limit {
	uint32_t limit; /* the lowest, in thousandths of a CPU; 0 if there is none */
	uint64_t throttles; /* the periods in which a limit was reached, ever */
};

/* Over the process's cgroup and its ancestors, in the hierarchy of CPU_CONTROLLER. */
struct cpu_limit cpu_limit_read(const struct cgroup_hierarchy *hierarchy, int pid);
