/* All that `tacho serve` answers. */
#pragma once

#include "cli/serve/request.h"

extern const struct route page_route, flame_route, cpu_route, wall_route, metrics_route;
