/*
 * The screen of `report`, `top` and `annotate --tui`: an outline, and pages that cover it.
 * keys.c changes this state, and draw.c shows it. One thread.
 */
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

#define AUTO_BROWSER CLEANUP(browser_free)

/* Acts on the keys that have come, and draws. */
MUST_CHECK struct error *browser_work(struct browser *browser);
/* Until the user leaves. */
MUST_CHECK struct error *browser_run(struct browser *browser);
void browser_free(struct browser *browser);

/* Opens the page for the function of the selected line. */
MUST_CHECK struct error *browser_annotate(struct browser *browser);
MUST_CHECK struct error *browser_press(struct browser *browser, int press);
MUST_CHECK struct error *browser_draw(struct browser *browser);

/* NULL if the outline is in front. */
static inline struct page *browser_front(struct browser *browser)
{
	if (page_is_open(&browser->help))
		return &browser->help;
	return page_is_open(&browser->page) ? &browser->page : NULL;
}
