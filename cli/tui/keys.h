/* What each key does in the browser. */
#pragma once

#include "cli/tui/state.h"

MUST_CHECK struct error *browser_press(struct browser *browser, int press);
