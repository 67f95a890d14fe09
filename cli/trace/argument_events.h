/* The events that are opened only for what they tell about the arguments of system calls. */
#pragma once

#include "analysis/syscall/table.h"
#include "cli/common/capture_options.h"

struct argument_events {
	struct syscall_table *table;
	bool follows_fds; /* the calls that change fds are traced, whether chosen or not */
	struct arena *arena; /* holds the events' texts, and `pointees` */
	struct capture_options *capture;
	struct call_pointees *pointees; /* the result: NULL if no memory is to be copied */
};

static inline bool call_is_traced(const struct syscall *call, bool follows_fds)
{
	return call->is_chosen ||
	       (follows_fds && (call->effect != FD_UNCHANGED || call->moves_memory));
}

/* `filter` may be NULL. */
MUST_CHECK struct error *filtered_event_add(struct capture_options *capture, const char *names,
					    const char *filter);
/* After the events of the calls themselves: of one tracepoint's events, the last fires first. */
MUST_CHECK struct error *argument_events_add(struct argument_events *events, struct notes *notes);
