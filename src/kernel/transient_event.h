/* tracefs keeps an event until it is removed, so each has a process that outlives ours to do it. */
#pragma once

#include "kernel/dynamic_event.h"

/* An event that lasts until it is released or this process ends, however that happens. */
struct transient_event {
	char system[32], name[64];
	uint64_t id;
	int list; /* the fd of uprobe_events or kprobe_events */
	int keeper; /* a pipe, at whose closing another process removes the event */
};

bool dynamic_site_is_transient(const struct dynamic_site *site);
MUST_CHECK struct error *transient_event_add(const struct probe_definition *definition,
					     struct transient_event *event);
/* If the event is still open somewhere, it goes soon after it is closed. */
void transient_event_release(struct transient_event *event);
