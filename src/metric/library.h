/* The metrics that are defined here: in the user's files, in the vendor's tables, and built in. */
#pragma once

#include "event/sources.h"

/* In order of precedence. */
enum metric_origin { METRIC_FROM_FILE, METRIC_FROM_TABLES, METRIC_BUILT_IN };

enum metric_constraint {
	CONSTRAINT_NONE,
	CONSTRAINT_NO_GROUP,
	CONSTRAINT_NO_GROUP_WITH_SMT,
	CONSTRAINT_NO_THRESHOLD_WITH_WATCHDOG,
};

/* Every string after the first two may be NULL. */
struct metric_definition {
	const char *name;
	const char *expression;
	const char *scale_unit; /* such as "100%" */
	const char *threshold;
	const char *groups; /* separated by semicolons */
	const char *brief, *description;
	const char *constraint;
	const char *pmu; /* the one kind of core that it is for */
	const char *path;
	enum metric_origin origin;
	bool uses_scales; /* its operands are multiplied by the scales that sysfs gives them */
	bool needs_whole_cores; /* with SMT, it mixes counts of a core with those of one thread */
};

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

/* Splits a ScaleUnit, which may be NULL. False if it does not begin with a number. */
bool metric_scale_parse(const char *scale_unit, double *scale, const char **unit);
/* Reads a MetricConstraint, which may be NULL. One that is not known gives false, and none. */
bool metric_constraint_parse(const char *text, enum metric_constraint *constraint);
