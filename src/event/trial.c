#include "event/trial.h"

#include <errno.h>

#include "event/parse.h"
#include "kernel/perf.h"

/* Gives 0 or an errno. */
static int attr_try(const struct event_attr *attr, const struct event *event)
{
	bool for_cpu = event->pmu_kind == PMU_UNCORE;
	int cpu = for_cpu && event->cpus.numbers.count ? event->cpus.numbers.items[0] : -1;
	int descriptor = perf_open(attr, for_cpu ? -1 : 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (descriptor < 0)
		return -descriptor;
	perf_close(descriptor);
	return 0;
}

static enum trial event_try(const struct event *event)
{
	struct event_attr attr = event->attr;

	attr.disabled = 1;

	int failure = attr_try(&attr, event);

	if (failure != EACCES && failure != EPERM)
		return failure ? TRIAL_FAILS : TRIAL_OPENS;
	attr.exclude_kernel = attr.exclude_hv = 1;
	failure = attr_try(&attr, event);
	/* A PMU that cannot leave out the kernel says EINVAL, and so is closed to this user. */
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

		best = MINIMUM(best, outcome);
	}
	return best;
}
