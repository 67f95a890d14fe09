#include "api/times.h"

#include <sys/resource.h>

#include "base/clock.h"

static bool is_cpu_time(const struct event *event)
{
	return event->tool == TOOL_USER_TIME || event->tool == TOOL_SYSTEM_TIME;
}

const char *tool_obstacle(const struct event *event, enum tacho_scope scope)
{
	if (event->tool == TOOL_NONE)
		return "only 'tacho stat' measures retire latency";
	if (is_cpu_time(event) && scope != TACHO_THIS_THREAD && scope != TACHO_THIS_PROCESS)
		return "it is known only for this thread or process; task-clock counts any";
	return NULL;
}

static uint64_t cpu_time(const struct event *event, int who)
{
	struct rusage usage = { 0 };

	getrusage(who, &usage);
	struct timeval time = event->tool == TOOL_USER_TIME ? usage.ru_utime : usage.ru_stime;
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

static struct count tool_now(const struct event *event, enum tacho_scope scope)
{
	uint64_t now = clock_now(), value = now;

	if (is_cpu_time(event) && scope == TACHO_THIS_THREAD)
		value = cpu_time(event, RUSAGE_THREAD);
	else if (is_cpu_time(event))
		value = cpu_time(event, RUSAGE_SELF) + cpu_time(event, RUSAGE_CHILDREN);
	return (struct count){ value, now, now };
}

struct count tool_meter_read(const struct tool_meter *meter, const struct event *event,
			     enum tacho_scope scope)
{
	struct count count = meter->total;

	if (meter->on)
		count = count_plus(count, count_minus(tool_now(event, scope), meter->started_at));
	if (event->tool > TOOL_SYSTEM_TIME)
		count.value = event->tool_constant;
	return count;
}

void tool_meter_switch(struct tool_meter *meter, const struct event *event, enum tacho_scope scope,
		       bool on)
{
	*meter = (struct tool_meter){ on, tool_meter_read(meter, event, scope),
				      tool_now(event, scope) };
}

void tool_meter_reset(struct tool_meter *meter, const struct event *event, enum tacho_scope scope)
{
	*meter = (struct tool_meter){ meter->on, .started_at = tool_now(event, scope) };
}
