/* The PMUs that sysfs describes. Each part of one is read when it is first needed. One thread. */
#pragma once

#include "event/event.h"
#include "kernel/sysfs.h"

struct pmu {
	const char *name;

	/* Set by pmu_load(). */
	bool loaded;
	uint32_t type;
	enum pmu_kind kind;
	struct number_set cpus;

	bool alias_read;
	char alias[64];

	bool events_listed;
	struct folder_names events;
};

/* All zeros is a set of which nothing has been read. */
struct pmu_set {
	bool listed, cores_found;
	VECTOR(struct pmu) all; /* never moves once listed */
	VECTOR(struct pmu *) cores; /* loaded */
	struct folder_names folder;
};

/* Each fills its vector, once. */
MUST_CHECK struct error *pmu_set_list(struct pmu_set *set);
MUST_CHECK struct error *pmu_set_find_cores(struct pmu_set *set);
/* Gives the loaded PMU, or NULL if there is none of that name or of that attr.type. */
MUST_CHECK struct error *pmu_set_find(struct pmu_set *set, const char *name, struct pmu **found);
MUST_CHECK struct error *pmu_set_find_type(struct pmu_set *set, uint32_t type, struct pmu **found);
void pmu_set_free(struct pmu_set *set);

MUST_CHECK struct error *pmu_load(struct pmu *pmu);

/* Whether the pattern is the name, a glob of it, or it less "uncore_" or a final number. */
bool pmu_name_matches(const char *name, const char *pattern);
/* The same, for the PMU's name or the one in its alias file. */
bool pmu_matches(struct pmu *pmu, const char *pattern);
enum trace_kind pmu_trace_kind(const char *name);
/* The length of the name without a final "_12". */
size_t pmu_family_length(const char *name);

/* Where a term's value goes: its bits fill those of the mask, from the lowest. */
struct pmu_field {
	unsigned int config; /* 0 for config, 1 for config1... */
	uint64_t mask; /* 0 if the PMU has no such term */
};

MUST_CHECK struct error *pmu_find_field(const struct pmu *pmu, const char *name,
					struct pmu_field *field);
MUST_CHECK struct error *pmu_list_fields(const struct pmu *pmu, struct folder_names *names);
/* The field called config, config1... config4, which every PMU has. False for any other name. */
bool pmu_field_whole(const char *name, struct pmu_field *field);
uint64_t pmu_field_maximum(struct pmu_field field);
/* Sets bits and clears none, since fields may overlap. */
void pmu_field_store(struct pmu_field field, uint64_t value, struct event_attr *attr);

/* A name for some terms of a PMU, from sysfs or from a vendor's table. */
struct event_alias {
	const char *name; /* NULL if none was found */
	const char *terms;
	double scale;
	const char *unit;
	bool per_package, snapshot;
	struct retire_latency retire_latency;
};

/* Fills `pmu->events` with the names of its events. */
MUST_CHECK struct error *pmu_list_events(struct pmu *pmu);
/* Letter case makes no difference. The strings are in the arena or the PMU. */
MUST_CHECK struct error *pmu_find_event(struct pmu *pmu, const char *name, struct arena *arena,
					struct event_alias *event);
