/* Draws the browser's state on its terminal. */
#pragma once

#include "cli/tui/state.h"

MUST_CHECK struct error *browser_draw(struct browser *browser);
