/*
 * The vendor's events and metrics for this processor. catalogue_tables() gives them; entries last
 * as long as the catalogue. One thread.
 */
#pragma once

#include "event/json_file.h"
#include "event/pmu.h"
#include "event/table_map.h"

/* An object of a table that has an EventName or a MetricName. */
struct table_entry {
	const char *name;
	const json_t *own;
	const json_t *standard; /* what its ArchStdEvent refers to, or NULL */
	const char *path; /* of its file */
	enum table_role role;
	const char *pmu; /* a pattern for pmu_name_matches(); NULL for any core PMU */
};

struct table_entries {
	VECTOR(const struct table_entry *) list;
};

struct tables {
	const char *folder; /* NULL if the user has no tables */
	const char *cpuid; /* "" if it is not known */
	struct table_files files; /* none if the folder does not know this processor */
	struct table_entries events, metrics; /* of the files that have been parsed */
	unsigned int searches;
};

/* Chooses the files and reads none of them. `folder` may be NULL, as in catalogue_options. */
MUST_CHECK struct error *tables_open(struct tables *tables, const char *folder,
				     struct pmu_set *pmus);
/* Makes `events` and `metrics` complete. */
MUST_CHECK struct error *tables_load_all(struct tables *tables);
/* Makes sure that `events` holds every event of that name, in any letter case. */
MUST_CHECK struct error *tables_load_event(struct tables *tables, const char *name);
void tables_free(struct tables *tables);

/* The entry's own value for a key, or else the standard one's; NULL if neither has it. */
const char *table_entry_text(const struct table_entry *entry, const char *key);
/* The PMU must be loaded. */
bool table_entry_is_for(const struct table_entry *entry, struct pmu *pmu);

/* After tables_load_all(): what metricgroups.json says of a group, or NULL. */
const char *tables_group_description(const struct tables *tables, const char *group);
/* After loading the event: its default retire latency. */
struct retire_latency tables_retire_latency(const struct tables *tables,
					    const struct table_entry *event);
