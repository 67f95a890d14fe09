/* A hardware trace's address filters, from functions as typed to the kernel's offsets and sizes. */
#pragma once

#include "event/event.h"

/* Rewrites the filter of each tracing event. `has_tasks` is false for a target of whole CPUs. */
MUST_CHECK struct error *address_filters_resolve(struct event_list *events, bool has_tasks);
