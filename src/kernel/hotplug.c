#include "kernel/hotplug.h"

#include "kernel/sysfs.h"

#define CPUS "devices/system/cpu"

/* The last line of the list is "NUMBER: online". Returns -1 if there is none. */
static int64_t hotplug_state_online(void)
{
	char states[16384];
	const char *last = sysfs_read_line(states, sizeof(states), CPUS "/hotplug/states") ?
				   strrchr(states, '\n') :
				   NULL;

	return last ? strtol(last, NULL, 10) : -1;
}

void hotplug_await(int cpu)
{
	/* The wait is bounded, since a kernel built for debugging can park a CPU halfway. */
	enum { STATE_OFFLINE = 0, MAX_PAUSES = 5000, PAUSE_US = 1000 };
	int64_t online = cpu < 0 ? -1 : hotplug_state_online(), state;

	for (int i = 0; online >= 0 && i < MAX_PAUSES; i++) {
		if (!sysfs_read_integer(&state, CPUS "/cpu%d/hotplug/state", cpu) ||
		    state == STATE_OFFLINE || state == online)
			return;
		usleep(PAUSE_US);
	}
}
