/* The source files of one binary, each read when its first line is asked for. */
#pragma once

#include "base/interner.h"
#include "base/notes.h"
#include "session/symbolize.h"

/* Where to look for a source file. */
struct source_search {
	const char *prefix; /* or NULL; it replaces the first `prefix_strip` folders of a path */
	uint32_t prefix_strip;
	const char *symfs; /* or NULL */
};

struct source_file {
	struct output text;
	VECTOR(size_t) line_starts;
};

/* Set the members up to `recorded_at`; the rest starts as zeros. */
struct sources {
	struct source_search search;
	struct notes *notes; /* for a file that is missing, or newer than the binary */
	uint64_t built_at; /* CLOCK_REALTIME; 0 if it is not known */
	uint64_t recorded_at; /* the same, for sources that have no binary */
	struct interner paths;
	VECTOR(struct source_file) files; /* by path */
};

/* When the dso was built at the latest, or 0. */
uint64_t sources_build_time(const struct dso *dso, const struct recording *recording,
			    const char *symfs);
/* Appends the line with its tabs expanded, or nothing if it cannot be had. */
MUST_CHECK struct error *sources_line(struct sources *sources, const char *path, uint32_t line,
				      struct output *output);
void sources_free(struct sources *sources);
