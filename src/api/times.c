#include "api/times.h"

#include <sys/resource.h>

#include "base/clock.h"

static bool is_cpu_time(const struct event *event)
{
	return event->tool == TOOL_USER_TIME || event->tool == TOOL_SYSTEM_TIME;
}

const char *tool_unavailable_reason(const struct event *event, enum tacho_scope scope)
{
	if (event->tool == TOOL_NONE)
		return "only 'tacho stat' measures retire latency";
	if (is_cpu_time(event) && scope != TACHO_THIS_THREAD && scope != TACHO_THIS_PROCESS)
		return "it is known only for this thread or process; task-clock counts any";
	return NULL;
}

static uint64_t usage_time(const struct event *event, int who)
{
	struct rusage usage = { 0 };

	getrusage(who, &usage);
	return time_from_timeval(event->tool == TOOL_USER_TIME ? usage.ru_utime : usage.ru_stime);
}

/*
 * For another thread, the kernel gives only whole ticks, and nothing once that thread has exited.
 */
static uint64_t cpu_time(const struct tool_meter *meter)
{
	const struct event *event = meter->event;

	if (!meter->tid)
		return usage_time(event, RUSAGE_SELF) + usage_time(event, RUSAGE_CHILDREN);
	if (meter->tid == gettid())
		return usage_time(event, RUSAGE_THREAD);
	struct cpu_times times = { 0 };
	proc_add_task_times(meter->tid, true, &times);
	return event->tool == TOOL_USER_TIME ? times.user : times.system;
}

static struct count tool_now(struct tool_meter *meter)
{
	uint64_t now = clock_now();

	if (!is_cpu_time(meter->event))
		return (struct count){ now, now, now };
	uint64_t spent = cpu_time(meter);
	meter->cpu_time = MAX(meter->cpu_time, spent);
	return (struct count){ meter->cpu_time, now, now };
}

struct tool_meter tool_meter_make(const struct event *event, enum tacho_scope scope)
{
	return (struct tool_meter){ event, scope == TACHO_THIS_THREAD ? gettid() : 0 };
}

struct count tool_meter_read(struct tool_meter *meter)
{
	struct count count = meter->total;

	if (meter->on)
		count = count_plus(count, count_minus(tool_now(meter), meter->started_at));
	if (meter->event->tool > TOOL_SYSTEM_TIME)
		count.value = meter->event->tool_constant;
	return count;
}

void tool_meter_switch(struct tool_meter *meter, bool on)
{
	meter->total = tool_meter_read(meter);
	meter->started_at = tool_now(meter);
	meter->on = on;
}

void tool_meter_reset(struct tool_meter *meter)
{
	meter->total = (struct count){ 0 };
	meter->started_at = tool_now(meter);
}
