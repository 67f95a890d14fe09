/* Opens the annotation of the selected line's function, as a page of the browser. */
#pragma once

#include "cli/tui/state.h"

MUST_CHECK struct error *browser_annotate(struct browser *browser);
