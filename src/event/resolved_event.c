#include "event/resolver.h"

static const char *builtin_pmu(uint32_t type)
{
	switch (type) {
	case PERF_TYPE_SOFTWARE:
		return "software";
	case PERF_TYPE_TRACEPOINT:
		return "tracepoint";
	case PERF_TYPE_BREAKPOINT:
		return "breakpoint";
	case EVENT_TYPE_TOOL:
		return "tool";
	default:
		return NULL;
	}
}

struct error *draft_add(struct resolver *resolver, const char *name, uint32_t type, uint64_t config,
			struct draft **draft)
{
	const char *pmu = builtin_pmu(type);
	struct event event = {
		.attr = { .type = type, .size = sizeof(event.attr), .config = config },
		.pmu = pmu ? pmu : "cpu",
		.pmu_kind = pmu ? PMU_OTHER : PMU_CORE,
		.scale = 1,
		.unit = "",
	};
	uint32_t index = (uint32_t)resolver->drafts.count;

	TRY_ALLOCATE(event.name = arena_text(resolver->arena, name));
	TRY(vector_push(&resolver->drafts,
			(struct draft){ .event = event, .group = index, .alike = index }));
	*draft = vector_last(&resolver->drafts);
	return NULL;
}

struct error *draft_set_pmu(struct resolver *resolver, struct draft *draft, struct pmu *pmu)
{
	struct pmu_set *pmus = &resolver->catalogue->pmus;

	draft->pmu = pmu;
	draft->event.pmu_kind = pmu->kind;
	TRY_ALLOCATE(draft->event.pmu = arena_text(resolver->arena, pmu->name));
	if (pmu->kind == PMU_CORE) {
		TRY(pmu_set_find_cores(pmus));
		/* With one core PMU, CPUs that come online later belong to it too. */
		if (pmus->cores.count == 1)
			return NULL;
	}
	vector_each(cpu, &pmu->cpus.numbers)
		TRY(number_set_add(&draft->event.cpus, *cpu));
	return NULL;
}

struct error *draft_set_named(struct resolver *resolver, struct draft *draft,
			      const struct event_alias *named, const struct term *overrides)
{
	struct event *event = &draft->event;
	size_t place = resolver->blame;
	struct term *terms;

	event->scale = named->scale;
	event->per_package = named->per_package;
	event->snapshot = named->snapshot;
	event->retire_latency = named->retire_latency;
	TRY_ALLOCATE(event->unit = arena_text(resolver->arena, named->unit));

	struct error *error = syntax_parse_terms(named->terms, &resolver->scratch, &terms);

	if (!error)
		error = terms_apply_named(resolver, draft, terms, overrides);
	/* These terms are not in the user's text. */
	resolver->blame = place;
	return error ? error_prefix(error, "%s is '%s'", named->name, named->terms) : NULL;
}

/* The spec as it would be typed for that one PMU. */
static const char *name_with_pmu(struct arena *arena, const struct spec *spec, const char *pmu,
				 bool names_pmu)
{
	const char *terms = spec->term_text.text ? spec->term_text.text : "";
	const char *modifiers = spec->modifiers.text ? spec->modifiers.text : "";

	if (names_pmu)
		return arena_format(arena, "%s/%s/%s", pmu, terms, modifiers);
	return arena_format(arena, "%s/%s%s%s/%s", pmu, spec->name.text, *terms ? "," : "", terms,
			    modifiers);
}

struct error *drafts_name_alike(struct resolver *resolver, size_t first, const struct spec *spec,
				bool names_pmu)
{
	for (size_t i = first; i < resolver->drafts.count; i++) {
		struct draft *draft = &resolver->drafts.items[i];
		struct event *event = &draft->event;
		bool hybrid =
			event->pmu_kind == PMU_CORE && resolver->catalogue->pmus.cores.count > 1;

		draft->alike = (uint32_t)first;
		event->merged_name = event->name;
		if (draft->renamed || !(hybrid || event->pmu_kind == PMU_UNCORE))
			continue;
		if (hybrid || names_pmu)
			event->unmerged_name =
				name_with_pmu(resolver->arena, spec, event->pmu, names_pmu);
		else
			event->unmerged_name =
				arena_format(resolver->arena, "%s [%s]", event->name, event->pmu);
		TRY_ALLOCATE(event->unmerged_name);
		if (hybrid)
			event->name = event->unmerged_name;
	}
	return NULL;
}
