/* The names that a catalogue knows, for people to choose from. One thread. */
#pragma once

#include "event/catalogue.h"

/* In the order in which they are listed. */
enum listed_kind {
	LISTED_HARDWARE,
	LISTED_SOFTWARE,
	LISTED_TOOL,
	LISTED_CACHE,
	LISTED_SYSFS,
	LISTED_VENDOR,
	LISTED_PFM,
	LISTED_FORM, /* not a name, but a way to write one */
	LISTED_TRACEPOINT,
	LISTED_KINDS,
};

/* Every string but `name` and `type` may be NULL. */
struct listed_event {
	enum listed_kind kind;
	const char *name, *alias; /* -e takes either */
	const char *type; /* such as "Software event" */
	const char *pmu, *topic;
	const char *brief, *description;
	const char *encoding; /* the same event as a PMU's terms */
	const char *scale_unit;
	bool deprecated;
};

/* An event is listed if it is of one of the kinds or matches one of the patterns. */
struct listing_query {
	bool kinds[LISTED_KINDS];
	/*
	 * Globs for any part of a name, alias or topic, in any case; with a colon, for a whole
	 * name.
	 */
	VECTOR(const char *) patterns;
	const char *pmu; /* only this PMU's, or NULL */
	bool with_deprecated;
	bool every_instance; /* uncore_imc_0 and uncore_imc_1, not uncore_imc */
	bool with_unavailable; /* also what this user cannot open here */
};

/* All zeros is an empty listing. The catalogue must outlive it. */
struct listing {
	VECTOR(struct listed_event) events;
	size_t unavailable; /* how many were left out for that reason */
	struct arena arena;
};

/* Opens events on trial. A source that cannot be read gives a note in the catalogue's list. */
MUST_CHECK struct error *listing_make(struct listing *listing, struct catalogue *catalogue,
				      const struct listing_query *query);
void listing_free(struct listing *listing);

/* Whether any of the query's patterns fits the text, which may be NULL. */
bool listing_query_matches(const struct listing_query *query, const char *text);
