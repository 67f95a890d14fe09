#include "event/trial_open.h"

#include <errno.h>

#include "event/parse.h"
#include "kernel/hotplug.h"
#include "kernel/perf.h"

/* An uncore event opens only on a CPU of its own. */
static int trial_cpu(const struct event *event)
{
	return event->pmu_kind == PMU_UNCORE && event->cpus.numbers.count ?
		       event->cpus.numbers.items[0] :
		       -1;
}

static enum trial event_try(const struct event *event)
{
	struct event_attr attr = event->attr;
	bool for_cpu = event->pmu_kind == PMU_UNCORE;
	int cpu = trial_cpu(event);
	int pid = for_cpu ? -1 : 0;

	attr.disabled = 1;

	int failure = attr_try(&attr, pid, cpu);

	if (failure != EACCES && failure != EPERM)
		return failure ? TRIAL_FAILS : TRIAL_OPENS;
	if (event_is_kernel_only(event) && !event->tracepoint_system)
		return TRIAL_DENIED;
	attr.exclude_kernel = attr.exclude_hv = 1;
	failure = attr_try(&attr, pid, cpu);
	/* A PMU that cannot exclude the kernel gives EINVAL, so this user is in effect denied. */
	return !failure ? TRIAL_OPENS : failure == ENOENT ? TRIAL_FAILS : TRIAL_DENIED;
}

enum trial trial_open(struct catalogue *catalogue, const char *text)
{
	AUTO_EVENT_LIST struct event_list list = { 0 };
	enum trial best = TRIAL_FAILS;

	if (error_discard(event_list_parse(&list, catalogue, text)))
		return TRIAL_FAILS;
	vector_each(event, &list.events) {
		enum trial outcome = event->tool ? TRIAL_OPENS : event_try(event);

		best = MIN(best, outcome);
	}
	return best;
}

/* More than any PMU has counters. */
enum { LARGEST_GROUP = 64 };

/* Gives an fd, or a negative errno. With -1 for `group`, the event leads one. */
static int member_open(const struct event *event, int group)
{
	bool for_cpu = event->pmu_kind == PMU_UNCORE;
	int cpu = trial_cpu(event);
	struct event_attr attr = event->attr;

	/* Arm counts a disabled leader towards its group only if an exec would enable it. */
	attr.disabled = attr.enable_on_exec = group < 0;
	attr.exclude_kernel |= !for_cpu;
	hotplug_await(cpu);
	return perf_open(&attr, for_cpu ? -1 : 0, cpu, group, PERF_FLAG_FD_CLOEXEC);
}

bool trial_group_fits(const struct event *const *events, size_t count)
{
	int opened[LARGEST_GROUP];
	size_t size = 0;
	bool fits = count <= LARGEST_GROUP;

	for (size_t i = 0; fits && i < count; i++) {
		int fd = member_open(events[i], size ? opened[0] : -1);

		if (fd < 0 && (fd = member_open(events[i], -1)) >= 0)
			fits = false;
		if (fd >= 0)
			opened[size++] = fd;
	}
	while (size)
		perf_close(opened[--size]);
	return fits;
}
