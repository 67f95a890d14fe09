/* The inside of a catalogue: the sources of names, each opened on first use. */
#pragma once

#include "event/catalogue.h"
#include "event/pfm.h"
#include "event/tables.h"

struct catalogue {
	struct catalogue_options options;
	struct pmu_set pmus;
	bool filter_is_for_cores;
	bool tables_opened;
	struct tables tables;
	struct pfm *pfm;
	int tracefs;
};

/* What these give stays the catalogue's. */
MUST_CHECK struct error *catalogue_tables(struct catalogue *catalogue, struct tables **tables);
MUST_CHECK struct error *catalogue_pfm(struct catalogue *catalogue, struct pfm **pfm);
MUST_CHECK struct error *catalogue_tracefs(struct catalogue *catalogue, int *root);

/* Whether options.pmu_filter lets a name that gives no PMU mean this loaded one. */
bool catalogue_allows(const struct catalogue *catalogue, struct pmu *pmu);
/* Looks a name up for a loaded PMU, in the tables and then in sysfs. */
MUST_CHECK struct error *catalogue_find_event(struct catalogue *catalogue, struct pmu *pmu,
					      const char *name, struct arena *arena,
					      struct named_event *event);
/* The value of a tool event that describes the machine; 0 for the others. */
MUST_CHECK struct error *catalogue_constant(struct catalogue *catalogue, enum event_tool tool,
					    uint64_t *value);
