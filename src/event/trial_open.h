/* Asks the kernel whether this user can count an event, by opening it and closing it again. */
#pragma once

#include "event/catalogue.h"
#include "event/event.h"

enum trial {
	TRIAL_OPENS,
	TRIAL_DENIED,
	TRIAL_FAILS, /* for any reason but permission */
};

/* The best outcome among the events that the text stands for. */
enum trial trial_open(struct catalogue *catalogue, const char *text);
/* False only if the kernel refuses in a group one of these events that it takes alone. */
bool trial_group_fits(const struct event *const *events, size_t count);
