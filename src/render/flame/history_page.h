/* The page on which a person chooses stretches of a history, and sees their summaries and flames.
 */
#pragma once

#include "base/output.h"

/* Every text is any bytes. */
struct history_page {
	const char *host;
	const char *kept; /* the times that the history has */
	const char *token; /* for the page's links, or NULL */
	const char *time, *base; /* as they were typed; "" if they were not */
	const char *exact_time, *exact_base; /* for the flame's link; no base is "" */
	const char *summary, *base_summary; /* `tacho why`'s screens; no base is "" */
};

void history_page_write(const struct history_page *page, struct output *output);
