/* The state of the browser: keys.c changes it, and draw.c shows it. */
#pragma once

#include "cli/tui/outline.h"
#include "cli/tui/page.h"
#include "cli/tui/terminal.h"

/* What the user of a live screen can switch. */
struct browser_switches {
	bool frozen, zeroes;
};

/* Start with the first group, which stays the caller's, and then fill `outline` or `page`. */
struct browser {
	struct terminal *terminal;
	const struct profile *profile; /* that the outline's report was built from */
	const struct notes *notes;
	struct annotation_options annotating;
	const char *status; /* a line below the title, or NULL */
	struct browser_switches *switches; /* NULL unless it is live */

	struct outline outline;
	struct page page, help;
	bool is_asking; /* for the text of a search */
	struct output typed;
	struct output message; /* until the next key */
	size_t height; /* of the list, when it was last drawn */
	bool is_done;
};

/* NULL if the outline is in front. */
static inline struct page *browser_front(struct browser *browser)
{
	if (page_is_open(&browser->help))
		return &browser->help;
	return page_is_open(&browser->page) ? &browser->page : NULL;
}
