/* The events that no counter has: duration_time, user_time, system_time and the constants. */
#pragma once

#include "api/api.h"
#include "capture/count/counters.h"

struct tool_meter {
	const struct event *event;
	int tid; /* whose CPU time it measures; 0 for this process's */
	bool on;
	struct count total; /* up to the last start */
	struct count started_at;
	uint64_t cpu_time; /* the highest reading so far */
};

/* Why the event has no value for that scope, or NULL. */
const char *tool_unavailable_reason(const struct event *event, enum tacho_scope scope);
/* Stopped at 0. Any thread may use it, but TACHO_THIS_THREAD is the one that makes it. */
struct tool_meter tool_meter_make(const struct event *event, enum tacho_scope scope);
struct count tool_meter_read(struct tool_meter *meter);
void tool_meter_switch(struct tool_meter *meter, bool on);
void tool_meter_reset(struct tool_meter *meter);
