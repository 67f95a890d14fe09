/* Which files of a checkout of intel/perfmon, or of Linux's pmu-events, describe a processor. */
#pragma once

#include "base/arena.h"
#include "base/output.h"
#include "base/vector.h"

enum table_role {
	TABLE_LINUX, /* events and metrics, by topic */
	TABLE_STANDARD, /* an architecture's, which the others refer to */
	TABLE_GROUPS, /* descriptions of metric groups */
	TABLE_PERFMON_EVENTS,
	TABLE_PERFMON_METRICS,
	TABLE_LATENCIES,
};

struct table_file {
	const char *path;
	enum table_role role;
	const char *pmu; /* the one kind of core that it is for, or NULL */

	/* Filled in by tables.c. */
	struct output text;
	struct json_t *root;
};

struct table_files {
	VECTOR(struct table_file) list;
	struct arena arena;
};

/* Adds the files that mapfile.csv gives for the id and that exist. `pmu` may be NULL. */
MUST_CHECK struct error *table_map_choose(struct table_files *files, const char *folder,
					  const char *cpuid, const char *pmu);
