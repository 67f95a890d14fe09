/* Turns the fields of a vendor's event into the terms of the kernel's PMU. */
#pragma once

#include "event/tables.h"

/* `event->name` is left NULL if the table does not say how Linux encodes the event. */
MUST_CHECK struct error *table_event_describe(const struct tables *tables,
					      const struct table_entry *entry, struct arena *arena,
					      struct event_alias *event);
