/*
 * The steps between a parsed text and a list, private to this folder. Each spec is resolved to one
 * draft for each PMU or tracepoint that it means; the drafts are then arranged into groups that the
 * kernel accepts, and moved to the list.
 */
#pragma once

#include "base/text.h"
#include "event/catalogue.h"
#include "event/syntax.h"

struct draft {
	struct event event;
	struct pmu *pmu; /* NULL if sysfs was not asked */
	bool renamed; /* by a name= term */
	uint32_t group; /* the same for drafts that are to share a leader */
	uint32_t alike; /* the same for drafts that one name gave on several PMUs */
	uint32_t order;
};

struct resolver {
	struct catalogue *catalogue;
	struct arena *arena; /* the list's: for whatever an event points at */
	struct arena scratch;
	VECTOR(struct draft) drafts;
	size_t blame; /* where in the text the latest error lies */
};

/* Notes the word as the place of the error, and gives the error back. */
RETURNS_ERROR static inline struct error *blame(struct resolver *resolver, struct syntax_word word,
						struct error *error)
{
	resolver->blame = word.at;
	return error;
}

/* resolved_event.c. The draft stays in place until the next is added. */
MUST_CHECK struct error *draft_add(struct resolver *resolver, const char *name, uint32_t type,
				   uint64_t config, struct draft **draft);
MUST_CHECK struct error *draft_set_pmu(struct resolver *resolver, struct draft *draft,
				       struct pmu *pmu);
/* Takes on the event's scale and unit, and its terms but for those that `overrides` has too. */
MUST_CHECK struct error *draft_set_named(struct resolver *resolver, struct draft *draft,
					 const struct event_alias *named,
					 const struct term *overrides);
/* Names the drafts from `first` on, which the spec gave on different PMUs, as one family. */
MUST_CHECK struct error *drafts_name_alike(struct resolver *resolver, size_t first,
					   const struct spec *spec, bool names_pmu);

/* terms.c. Applies all but `skipped`. The PMU's own terms are known only if `with_fields`. */
MUST_CHECK struct error *terms_apply(struct resolver *resolver, struct draft *draft,
				     const struct term *terms, const struct term *skipped,
				     bool with_fields);
/* Applies a named event's terms, except those that the user's `overrides` set. */
MUST_CHECK struct error *terms_apply_named(struct resolver *resolver, struct draft *draft,
					   const struct term *terms, const struct term *overrides);
/* Whether every event takes a term of this name. */
bool term_is_common(const char *name);
struct error *term_unknown(struct resolver *resolver, struct pmu *pmu, const struct term *term);

/* modifiers.c. Applies the event's modifiers and its group's, either of which may be absent. */
MUST_CHECK struct error *modifiers_apply(struct resolver *resolver, struct event *event,
					 struct syntax_word own, struct syntax_word group);

/* resolve_name.c. Adds no draft, and gives no error, if the name means nothing here. */
MUST_CHECK struct error *resolve_name(struct resolver *resolver, const struct spec *spec);
/* resolve_pfm.c. `name` is in libpfm4's syntax. */
MUST_CHECK struct error *resolve_pfm(struct resolver *resolver, const char *name,
				     const char *shown);
/* resolve_trace.c. A tracepoint that does not exist adds no draft, and gives no error. */
MUST_CHECK struct error *resolve_tracepoints(struct resolver *resolver, const struct spec *spec);
MUST_CHECK struct error *resolve_breakpoint(struct resolver *resolver, const struct spec *spec);
MUST_CHECK struct error *resolve_probe(struct resolver *resolver, const struct spec *spec);

/* suggest.c. Each gives the error for a name that meant nothing. */
struct error *suggest_event(struct resolver *resolver, const struct spec *spec);
struct error *suggest_tracepoint(struct resolver *resolver, const struct spec *spec);
/* Adds "did you mean" to the error if something is near, and the advice in any case. */
struct error *suggest_hint(struct error *error, const struct nearest *nearest, const char *advice);

/* regroup.c. Sorts the drafts, each group's together behind its leader. */
MUST_CHECK struct error *drafts_arrange(struct resolver *resolver);
