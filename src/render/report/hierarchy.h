/* A table as a tree with a level for each key, as --hierarchy shows it. */
#pragma once

#include "render/report/grid.h"

MUST_CHECK struct error *hierarchy_write(const struct grid *grid, bool with_titles,
					 struct output *output);
