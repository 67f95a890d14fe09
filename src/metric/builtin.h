/* The metrics that need no tables. Where perf has the same one, the name is perf's. */
#pragma once

#include "metric/definition.h"

struct builtin_family {
	const struct metric_definition *metrics; /* ends with a NULL name */
	const char *sysfs_event; /* they apply only if a core PMU has it; NULL for always */
	bool uses_scales, needs_whole_cores;
};

/* Ends with NULL metrics. Of two metrics with one name, the first that applies is used. */
extern const struct builtin_family builtin_families[];

/* NULL if it is not a built-in group. */
const char *builtin_group_description(const char *group);
