/* The metrics that are defined here: in the user's files, in the vendor's tables, and built in. */
#pragma once

#include "event/catalogue.h"
#include "metric/definition.h"

/* The catalogue must outlive it. All zeros can be freed. */
struct metric_library {
	struct catalogue *catalogue;
	VECTOR(struct metric_definition) definitions; /* none that another hides */
	struct arena arena;
};

#define AUTO_METRIC_LIBRARY CLEANUP(metric_library_free)

/* Reads the files, checking every expression in them, and all of the tables. */
MUST_CHECK struct error *metric_library_open(struct metric_library *library,
					     struct catalogue *catalogue, const char *const *paths,
					     size_t path_count);
/* Names are in any letter case. `pmu` is a kind of core, or NULL for any. NULL if there is none. */
const struct metric_definition *metric_library_find(const struct metric_library *library,
						    const char *name, const char *pmu);
/* Adds the name of each group once, as it is first spelled. */
MUST_CHECK struct error *metric_library_groups(const struct metric_library *library,
					       struct folder_names *groups);
/* NULL if nothing describes it. */
const char *metric_library_describe_group(const struct metric_library *library, const char *group);
/* Where the tables define a group, its built-in metrics give way, except in the Default groups. */
bool metric_library_group_has(const struct metric_library *library, const char *group,
			      const struct metric_definition *definition);
void metric_library_free(struct metric_library *library);
