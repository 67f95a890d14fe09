/*
 * The event names of this machine: generic ones, then vendor tables, sysfs and libpfm4. Each source
 * is read when a name first needs it, so making a catalogue touches no file. One thread.
 */
#pragma once

#include "base/notes.h"

/* All zeros is a valid set. What the pointers refer to must outlive the catalogue. */
struct catalogue_options {
	/* --event-tables. If NULL: TACHO_EVENT_TABLES, then $XDG_DATA_HOME/tacho/tables. */
	const char *tables;
	/* --cputype, --pmu-filter: of the PMUs that a bare name could mean, use only this one. */
	const char *pmu_filter;
	/* Where in the file a function begins. If NULL, a uprobe takes only a numeric offset. */
	struct error *(*find_function)(const char *path, const char *function, uint64_t *offset);
	struct notes *notes; /* or NULL */
};

struct catalogue;

MUST_CHECK struct error *catalogue_new(const struct catalogue_options *options,
				       struct catalogue **catalogue);
void catalogue_free(struct catalogue *catalogue);
DEFINE_CLEANUP(struct catalogue, catalogue_free)
