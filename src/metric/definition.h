/* A metric as a table or a file defines it: text, not yet parsed. */
#pragma once

#include "base/common.h"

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

/* Splits a ScaleUnit, which may be NULL. False if it does not begin with a number. */
bool metric_scale_parse(const char *scale_unit, double *scale, const char **unit);
/* Reads a MetricConstraint, which may be NULL. One that is not known gives false, and none. */
bool metric_constraint_parse(const char *text, enum metric_constraint *constraint);
