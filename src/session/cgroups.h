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
/* For a sample's `cgroup`; NULL if no record has named it. */
const char *cgroups_find(const struct cgroups *cgroups, uint64_t id);
/* The same, with "unknown" for NULL. */
const char *cgroups_path(const struct cgroups *cgroups, uint64_t id);
MUST_CHECK struct error *cgroups_copy(struct cgroups *empty, const struct cgroups *from);
/* Forgets those whose paths are not kept. After an error it has fewer still. */
MUST_CHECK struct error *cgroups_retain(struct cgroups *cgroups,
					bool (*keeps)(const void *context, const char *path),
					const void *context);
/* Appends a record for each cgroup, with the attr's sample id. */
void cgroups_replay(const struct cgroups *cgroups, const struct event_attr *attr,
		    struct output *records);
void cgroups_free(struct cgroups *cgroups);
