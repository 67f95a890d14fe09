/* --switch-output-event: events that are not recorded, each hit of which sends tacho SIGUSR2. */
#pragma once

#include "capture/open/event_fds.h"
#include "cli/common/capture_run.h"

/* All zeros can be closed, and follows no CPU. It must not move once it is open. */
struct trigger {
	struct event_list events;
	struct plan plan;
	struct event_fds fds;
};

MUST_CHECK struct error *trigger_parse(struct trigger *trigger, const char *names,
				       struct capture_run *run);
/* Call it just before the command is released. */
MUST_CHECK struct error *trigger_start(struct trigger *trigger, struct capture_run *run);
MUST_CHECK struct error *trigger_follow_cpu(struct trigger *trigger, int cpu, bool online);
void trigger_close(struct trigger *trigger);
