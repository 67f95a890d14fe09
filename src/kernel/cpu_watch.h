/* CPUs that come and go, from the kernel's uevents and from sysfs. One thread. */
#pragma once

#include "base/number_set.h"

struct cpu_watch {
	int uevents; /* readable when there may be a change; -1 where the kernel sends none */
	struct number_set online; /* as far as changes have been handed out */
};

struct cpu_change {
	int cpu; /* -1 if there is no change */
	bool online;
};

MUST_CHECK struct error *cpu_watch_open(struct cpu_watch *watch);
/*
 * Never blocks. Some containers have the socket but get no uevents, so call it on a timer as well:
 * it compares with sysfs when no uevent waits.
 */
MUST_CHECK struct error *cpu_watch_next(struct cpu_watch *watch, struct cpu_change *change);
void cpu_watch_close(struct cpu_watch *watch);
