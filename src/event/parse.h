/* From the text of -e to events. docs/reference/events.md gives the grammar. */
#pragma once

#include "event/catalogue.h"
#include "event/event.h"

/*
 * Appends the events of a comma-separated list. After an error, the list is as it was. A wrong
 * text gives ERROR_USAGE, with the place in the message and the nearest name in the hint.
 */
MUST_CHECK struct error *event_list_parse(struct event_list *list, struct catalogue *catalogue,
					  const char *text);
/* The same for a text that tacho made of the user's words: an error does not quote it. */
MUST_CHECK struct error *event_list_parse_derived(struct event_list *list,
						  struct catalogue *catalogue, const char *text);
/* --pfm-events: the same, for names in libpfm4's syntax. */
MUST_CHECK struct error *event_list_parse_pfm(struct event_list *list, struct catalogue *catalogue,
					      const char *text);
/*
 * Appends a weak group of events, each given by its name. The group may be reordered, split by PMU
 * and given `slots`, so `group_member` shows which name each event came from.
 */
MUST_CHECK struct error *event_list_add_group(struct event_list *list, struct catalogue *catalogue,
					      const char *const *names, size_t count);

/* Whether the text parses here. It says nothing of whether the kernel would open it. */
bool event_exists(struct catalogue *catalogue, const char *text);
