/* Events that a name gives: generic and raw ones, a PMU's with its terms, and any PMU's by name. */
#include <stdio.h>

#include "event/generic.h"
#include "event/resolver.h"
#include "event/trace_pmu.h"

#define GENERIC_PMU_SHIFT 32

/* One event of one PMU, before its terms. */
struct meaning {
	struct event_alias named;
	bool is_generic, is_raw;
	struct generic_event generic;
	uint64_t raw;
};

/* "r1a8", or "r0x1a8". */
static bool raw_parse(const char *name, uint64_t *config)
{
	char number[32];

	if (name[0] != 'r' || strlen(name) > sizeof(number) - 3)
		return false;
	snprintf(number, sizeof(number), "%s%s", text_after(name, "r0x") ? "" : "0x", name + 1);
	return text_to_u64(number, config);
}

static bool generic_is_hardware(const struct generic_event *generic)
{
	return generic->type == PERF_TYPE_HARDWARE || generic->type == PERF_TYPE_HW_CACHE;
}

/*
 * Before Linux 6.6 a generic event cannot be aimed at one cluster of a big.LITTLE machine. The
 * cluster's own event counts the same, and opens on every kernel.
 */
static struct error *cluster_event_find(struct resolver *resolver, struct pmu *pmu,
					struct meaning *meaning)
{
	const char *name = generic_arm_name(&meaning->generic);

	TRY(pmu_set_find_cores(&resolver->catalogue->pmus));
	if (!name || resolver->catalogue->pmus.cores.count < 2)
		return NULL;
	return pmu_find_event(pmu, name, &resolver->scratch, &meaning->named);
}

/* Generic and raw names are never looked up in a vendor's table, which would cost its loading. */
static struct error *meaning_find(struct resolver *resolver, struct pmu *pmu, const char *name,
				  struct meaning *meaning)
{
	*meaning = (struct meaning){ 0 };
	meaning->is_generic = pmu->kind == PMU_CORE && generic_find(name, &meaning->generic) &&
			      generic_is_hardware(&meaning->generic);
	meaning->is_raw = raw_parse(name, &meaning->raw);
	if (!meaning->is_generic && !meaning->is_raw)
		return catalogue_find_event(resolver->catalogue, pmu, name, &resolver->scratch,
					    &meaning->named);
	TRY(pmu_find_event(pmu, name, &resolver->scratch, &meaning->named));
	if (meaning->is_generic && !meaning->named.name)
		TRY(cluster_event_find(resolver, pmu, meaning));
	return NULL;
}

static bool meaning_found(const struct meaning *meaning)
{
	return meaning->named.name || meaning->is_generic || meaning->is_raw;
}

/* `naming` is the term that gave the meaning, or NULL. */
static struct error *pmu_event_add(struct resolver *resolver, const struct spec *spec,
				   struct pmu *pmu, const struct meaning *meaning,
				   const struct term *naming)
{
	bool stays_generic = meaning->is_generic && !meaning->named.name;
	struct draft *draft;

	TRY(draft_add(resolver, spec->whole.text, pmu->type, 0, &draft));
	TRY(draft_set_pmu(resolver, draft, pmu));

	struct event *event = &draft->event;

	if (meaning->is_generic) {
		event->generic_type = meaning->generic.type;
		event->generic_config = meaning->generic.config;
		if (resolver->catalogue->pmus.cores.count > 1)
			event->generic_config |= (uint64_t)pmu->type << GENERIC_PMU_SHIFT;
	}
	if (stays_generic) {
		event->attr.type = event->generic_type;
		event->attr.config = event->generic_config;
	} else if (meaning->named.name) {
		TRY(draft_set_named(resolver, draft, &meaning->named, spec->terms));
	} else if (meaning->is_raw) {
		event->attr.config = meaning->raw;
	}
	TRY(trace_pmu_set_defaults(pmu, spec->terms, event));
	uint64_t config = event->attr.config;
	TRY(terms_apply(resolver, draft, spec->terms, naming, !stays_generic));
	TRY(trace_pmu_check(pmu, &event->attr));
	/* A term such as cmask makes it another event. */
	event->is_generic = meaning->is_generic && event->attr.config == config;
	return NULL;
}

/* An event that needs nothing from sysfs. */
static struct error *plain_add(struct resolver *resolver, const struct spec *spec, uint32_t type,
			       uint64_t config, const struct term *naming)
{
	struct draft *draft;

	TRY(draft_add(resolver, spec->whole.text, type, config, &draft));
	if (type == EVENT_TYPE_TOOL) {
		struct event *event = &draft->event;

		event->tool = (enum event_tool)config;
		event->unit = event->tool <= TOOL_SYSTEM_TIME ? "ns" : "";
		TRY(catalogue_constant(resolver->catalogue, event->tool, &event->tool_constant));
	}
	return terms_apply(resolver, draft, spec->terms, naming, false);
}

/* Adds the event on each core PMU. If the machine has none, opening the event gives the error. */
static struct error *core_events_add(struct resolver *resolver, const struct spec *spec,
				     uint32_t type, uint64_t config)
{
	struct catalogue *catalogue = resolver->catalogue;
	size_t first = resolver->drafts.count;

	TRY(pmu_set_find_cores(&catalogue->pmus));
	if (!catalogue->pmus.cores.count)
		return plain_add(resolver, spec, type, config, NULL);
	vector_each(core, &catalogue->pmus.cores) {
		struct meaning meaning;

		if (!catalogue_allows(catalogue, *core))
			continue;
		TRY(meaning_find(resolver, *core, spec->name.text, &meaning));
		TRY(pmu_event_add(resolver, spec, *core, &meaning, NULL));
		if (meaning.is_raw && !meaning.named.name && catalogue->pmus.cores.count == 1)
			vector_last(&resolver->drafts)->event.attr.type = PERF_TYPE_RAW;
	}
	return drafts_name_alike(resolver, first, spec, false);
}

static struct error *named_events_add(struct resolver *resolver, const struct spec *spec)
{
	struct catalogue *catalogue = resolver->catalogue;
	size_t first = resolver->drafts.count;

	TRY(pmu_set_list(&catalogue->pmus));
	vector_each(pmu, &catalogue->pmus.all) {
		struct meaning meaning = { 0 };

		TRY(pmu_load(pmu));
		if (!catalogue_allows(catalogue, pmu))
			continue;
		TRY(catalogue_find_event(catalogue, pmu, spec->name.text, &resolver->scratch,
					 &meaning.named));
		if (meaning.named.name)
			TRY(pmu_event_add(resolver, spec, pmu, &meaning, NULL));
	}
	return drafts_name_alike(resolver, first, spec, false);
}

/* The term that names an event: one without a value that is neither common nor a field. */
static struct error *naming_term_find(const struct pmu *pmu, const struct term *terms,
				      const struct term **naming)
{
	*naming = NULL;
	for (const struct term *term = terms; term && !*naming; term = term->next) {
		struct pmu_field field;

		if (term->value.text || term_is_common(term->name.text))
			continue;
		TRY(pmu_find_field(pmu, term->name.text, &field));
		if (!field.mask)
			*naming = term;
	}
	return NULL;
}

/* Adds nothing if the terms name an event that this PMU lacks, and gives that term as `missing`. */
static struct error *terms_event_add(struct resolver *resolver, const struct spec *spec,
				     struct pmu *pmu, const struct term **missing)
{
	struct meaning meaning = { 0 };
	const struct term *naming;

	TRY(naming_term_find(pmu, spec->terms, &naming));
	if (naming) {
		resolver->blame = naming->name.at;
		TRY(meaning_find(resolver, pmu, naming->name.text, &meaning));
	}
	if (!naming || meaning_found(&meaning))
		return pmu_event_add(resolver, spec, pmu, &meaning, naming);
	*missing = naming;
	return NULL;
}

/* Adds nothing if the spec's name matches no PMU. */
static struct error *pmu_events_add(struct resolver *resolver, const struct spec *spec)
{
	struct catalogue *catalogue = resolver->catalogue;
	size_t first = resolver->drafts.count;
	const struct term *missing = NULL;
	struct pmu *exact, *last = NULL;

	TRY(pmu_set_find(&catalogue->pmus, spec->name.text, &exact));
	vector_each(pmu, &catalogue->pmus.all) {
		if (exact ? pmu != exact : !pmu_matches(pmu, spec->name.text))
			continue;
		TRY(pmu_load(pmu));
		if (exact || catalogue_allows(catalogue, pmu))
			TRY(terms_event_add(resolver, spec, last = pmu, &missing));
	}
	if (missing && resolver->drafts.count == first) {
		TRY(tables_load_all(&catalogue->tables));
		return term_unknown(resolver, last, missing);
	}
	return exact ? NULL : drafts_name_alike(resolver, first, spec, true);
}

/* As in software/task-clock/ and tool/duration_time/. */
static bool builtin_find(const struct spec *spec, struct generic_event *generic)
{
	if (!spec->terms || spec->terms->value.text ||
	    !generic_find(spec->terms->name.text, generic))
		return false;
	return (generic->type == PERF_TYPE_SOFTWARE && text_equal(spec->name.text, "software")) ||
	       (generic->type == EVENT_TYPE_TOOL && text_equal(spec->name.text, "tool"));
}

struct error *resolve_name(struct resolver *resolver, const struct spec *spec)
{
	size_t first = resolver->drafts.count;
	struct generic_event generic;
	uint64_t raw;

	if (generic_find(spec->name.text, &generic))
		return generic_is_hardware(&generic) ?
			       core_events_add(resolver, spec, generic.type, generic.config) :
			       plain_add(resolver, spec, generic.type, generic.config, NULL);
	if (builtin_find(spec, &generic))
		return plain_add(resolver, spec, generic.type, generic.config, spec->terms);
	if (spec->term_text.text)
		TRY(pmu_events_add(resolver, spec));
	if (resolver->drafts.count > first)
		return NULL;
	if (raw_parse(spec->name.text, &raw))
		return core_events_add(resolver, spec, PERF_TYPE_RAW, raw);
	return named_events_add(resolver, spec);
}
