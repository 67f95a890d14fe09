/* The rows of a table with their call graphs, drawn on all of the session's threads. */
#pragma once

#include "render/report/grid.h"

/* Stops early if the output fails. */
MUST_CHECK struct error *rows_write(const struct grid *grid, struct output *output);
