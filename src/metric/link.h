/* Turns a definition into one expression, with the metrics that it names written into it. */
#pragma once

#include "metric/set.h"

/*
 * Fills the expression and the operands of a metric that has only its definition. `pmu` is the kind
 * of core that it is for, or NULL.
 */
MUST_CHECK struct error *metric_link(struct metric *metric, struct metric_set *set,
				     const struct metric_library *library, const char *pmu);
