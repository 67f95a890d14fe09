/* The paths of the cgroups that a recording has named so far. All zeros is empty. */
#pragma once

#include "base/interner.h"
#include "wire/record.h"

struct cgroups {
	struct id_map path_by_id;
	struct interner paths;
};

/* Takes in a PERF_RECORD_CGROUP. */
MUST_CHECK struct error *cgroups_add(struct cgroups *cgroups, const struct record *record);
/* For a sample's `cgroup`; "unknown" if no record has named it. */
const char *cgroups_path(const struct cgroups *cgroups, uint64_t id);
void cgroups_free(struct cgroups *cgroups);
