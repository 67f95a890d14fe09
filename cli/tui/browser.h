/*
 * The screen of `report`, `top` and `annotate --tui`: an outline, and pages that cover it.
 * One thread.
 */
#pragma once

#include "cli/tui/state.h"

#define AUTO_BROWSER CLEANUP(browser_free)

/* Acts on the keys that have come, and draws. */
MUST_CHECK struct error *browser_work(struct browser *browser);
/* Until the user leaves. */
MUST_CHECK struct error *browser_run(struct browser *browser);
void browser_free(struct browser *browser);
