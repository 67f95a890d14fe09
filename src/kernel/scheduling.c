#include "kernel/scheduling.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/clock.h"

/*
 * Any user may ask for a short time slice, which since Linux 6.12 lets a thread that wakes run
 * first. A privileged one gets a better priority too.
 */
static void slice_shorten(uint64_t slice)
{
	enum { NICE = -10 };
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice, deadline, period;
	} request = { .size = sizeof(request), .policy = SCHED_OTHER, .slice = slice };

	if (sched_getscheduler(0) != SCHED_OTHER)
		return;
	if (getpriority(PRIO_PROCESS, 0) > NICE)
		setpriority(PRIO_PROCESS, 0, NICE);
	request.nice = getpriority(PRIO_PROCESS, 0);
	syscall(SYS_sched_setattr, 0, &request, 0);
}

void thread_raise_priority(void)
{
	slice_shorten(500 * MICROSECOND);
}

bool thread_preempt_at_wake(uint64_t slice)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) == 0)
		return true;
	slice_shorten(slice);
	return false;
}

bool thread_is_realtime(int tid)
{
	int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;

	return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

bool thread_bind(int cpu)
{
	size_t size = CPU_ALLOC_SIZE(cpu + 1);
	AUTO_FREE cpu_set_t *set = calloc(1, size);

	if (!set)
		return false;
	CPU_SET_S(cpu, size, set);
	return sched_setaffinity(0, size, set) == 0;
}
