/*
 * The event names of this machine: generic ones, then vendor tables, sysfs and libpfm4. Each source
 * is read when a name first needs it, so making a catalogue touches no file. One thread.
 */
#pragma once

#include "base/notes.h"
#include "event/pfm.h"
#include "event/probe_syntax.h"
#include "event/tables.h"
#include "kernel/transient_event.h"

/* Whose binaries a probe's short names mean. Either may be NULL. */
struct probe_scope {
	const char *program; /* the first word of the command to launch */
	const char *tasks; /* as for -p or -t */
};

/* All zeros is a valid set. What the pointers refer to must outlive the catalogue. */
struct catalogue_options {
	/* --event-tables. If NULL: TACHO_EVENT_TABLES, then $XDG_DATA_HOME/tacho/tables. */
	const char *tables;
	/* --cputype, --pmu-filter: of the PMUs that a bare name could mean, use only this one. */
	const char *pmu_filter;
	/* Defines a probe in the kernel. If it is NULL, probes are refused. */
	struct error *(*add_probe)(const struct probe_spec *spec, const struct probe_scope *scope,
				   struct transient_event *event);
	struct probe_scope scope;
	struct notes *notes; /* or NULL */
};

struct catalogue {
	struct catalogue_options options;
	struct pmu_set pmus;
	bool filter_is_for_cores;
	bool tables_opened;
	struct tables tables;
	struct pfm *pfm;
	int tracefs;
};

MUST_CHECK struct error *catalogue_new(const struct catalogue_options *options,
				       struct catalogue **catalogue);
void catalogue_free(struct catalogue *catalogue);
DEFINE_CLEANUP(struct catalogue, catalogue_free)

/* What these give stays the catalogue's. */
MUST_CHECK struct error *catalogue_tables(struct catalogue *catalogue, struct tables **tables);
MUST_CHECK struct error *catalogue_pfm(struct catalogue *catalogue, struct pfm **pfm);
MUST_CHECK struct error *catalogue_tracefs(struct catalogue *catalogue, int *root);

/* Whether options.pmu_filter lets a name that gives no PMU mean this loaded one. */
bool catalogue_allows(const struct catalogue *catalogue, struct pmu *pmu);
/* Looks a name up for a loaded PMU, in the tables and then in sysfs. */
MUST_CHECK struct error *catalogue_find_event(struct catalogue *catalogue, struct pmu *pmu,
					      const char *name, struct arena *arena,
					      struct event_alias *event);
/* The value of a tool event that describes the machine; 0 for the others. */
MUST_CHECK struct error *catalogue_constant(struct catalogue *catalogue, enum event_tool tool,
					    uint64_t *value);
