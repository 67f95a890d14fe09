/* The events that no counter has: duration_time, user_time, system_time and the constants. */
#pragma once

#include "api/api.h"
#include "capture/counters.h"

/* All zeros is stopped at 0. */
struct tool_meter {
	bool on;
	struct count total; /* up to the last start */
	struct count started_at;
};

/* Why the event has no value for that scope, or NULL. */
const char *tool_obstacle(const struct event *event, enum tacho_scope scope);
struct count tool_meter_read(const struct tool_meter *meter, const struct event *event,
			     enum tacho_scope scope);
void tool_meter_switch(struct tool_meter *meter, const struct event *event, enum tacho_scope scope,
		       bool on);
void tool_meter_reset(struct tool_meter *meter, const struct event *event, enum tacho_scope scope);
