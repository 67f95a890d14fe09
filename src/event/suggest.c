/* Errors for names that mean nothing here, with what was most likely meant. */
#include <strings.h>

#include "event/generic.h"
#include "event/resolver.h"
#include "kernel/tracefs.h"

struct error *suggest_hint(struct error *error, const struct nearest *nearest, const char *advice)
{
	if (!nearest->best)
		return error_hint(error, "%s", advice);
	return error_hint(error, "did you mean '%s'? Otherwise, %s", nearest->best, advice);
}

static struct error *generic_offer(struct arena *arena, struct nearest *nearest)
{
	char name[CACHE_NAME_SIZE];

	for (const struct generic_event *event = generic_events; event->name; event++) {
		nearest_offer(nearest, event->name);
		if (event->alias)
			nearest_offer(nearest, event->alias);
	}
	for (unsigned int next = 0; generic_next_cache(&next, name);) {
		const char *kept;

		TRY_ALLOCATE(kept = arena_text(arena, name));
		nearest_offer(nearest, kept);
	}
	return NULL;
}

static struct error *pmus_offer(struct resolver *resolver, bool with_names, struct nearest *nearest)
{
	TRY(pmu_set_list(&resolver->catalogue->pmus));
	vector_each(pmu, &resolver->catalogue->pmus.all) {
		if (with_names) {
			const char *family = arena_text_span(&resolver->scratch, pmu->name,
							     pmu_family_length(pmu->name));

			TRY_ALLOCATE(family);
			nearest_offer(nearest, family);
			nearest_offer(nearest, pmu->name);
		}
		TRY(pmu_list_events(pmu));
		vector_each(name, &pmu->events.names)
			nearest_offer(nearest, *name);
	}
	return NULL;
}

static const char *tables_advice(struct arena *arena, const struct tables *tables)
{
	if (!tables->folder)
		return "'tacho list' shows the events; a vendor's names need --event-tables DIR";
	if (tables->files.list.count)
		return "'tacho list' shows the events";
	return arena_format(
		arena, "'tacho list' shows the events; %s has no table for this processor (%s)",
		tables->folder, tables->cpuid);
}

static struct error *pmu_absent(const struct table_entry *entry)
{
	return error_hint(error_new(ERROR_UNSUPPORTED,
				    "%s needs the %s PMU, which is not available", entry->name,
				    entry->pmu ? entry->pmu : "processor's"),
			  "'tacho doctor' shows which PMUs this machine has");
}

/* cpu/.../ is right on most machines, so its failure needs a better reason than a misspelling. */
static struct error *cpu_absent(struct pmu_set *pmus)
{
	TRY(pmu_set_find_cores(pmus));
	if (!pmus->cores.count)
		return error_hint(error_new(ERROR_UNSUPPORTED, "this machine has no hardware PMU"),
				  "'tacho list' shows what can be counted here");
	return error_hint(error_new(ERROR_USAGE, "this machine has no PMU called 'cpu'"),
			  "name a kind of core, such as '%s'", pmus->cores.items[0]->name);
}

struct error *suggest_event(struct resolver *resolver, const struct spec *spec)
{
	struct nearest nearest = { .typed = spec->name.text };
	bool may_be_pmu = spec->term_text.text != NULL;
	struct tables *tables;
	const char *advice;

	resolver->blame = spec->name.at;
	if (may_be_pmu && text_equal(nearest.typed, "cpu"))
		return cpu_absent(&resolver->catalogue->pmus);
	if (may_be_pmu && pmu_trace_kind(nearest.typed))
		return error_hint(
			error_new(ERROR_UNSUPPORTED, "this machine has no PMU called '%s'",
				  nearest.typed),
			"a hardware trace needs a processor and a kernel that have it, and most "
			"virtual machines hide it; 'tacho doctor' shows the PMUs");
	TRY(catalogue_tables(resolver->catalogue, &tables));
	TRY(tables_load_all(tables));
	TRY(generic_offer(&resolver->scratch, &nearest));
	TRY(pmus_offer(resolver, may_be_pmu, &nearest));
	vector_each(entry, &tables->events.list) {
		if (strcasecmp((*entry)->name, nearest.typed) == 0)
			return pmu_absent(*entry);
		nearest_offer(&nearest, (*entry)->name);
	}
	TRY_ALLOCATE(advice = tables_advice(&resolver->scratch, tables));
	return suggest_hint(error_new(ERROR_USAGE, "unknown %s '%s'",
				      may_be_pmu ? "PMU or event" : "event", nearest.typed),
			    &nearest, advice);
}

struct error *suggest_tracepoint(struct resolver *resolver, const struct spec *spec)
{
	AUTO_FOLDER_NAMES struct folder_names known = { 0 };
	AUTO_FREE char *pair = text_format("%s:%s", spec->name.text, spec->second.text);
	struct nearest nearest = { .typed = pair };
	int root;

	TRY_ALLOCATE(pair);
	TRY(catalogue_tracefs(resolver->catalogue, &root));
	TRY(tracefs_match(root, spec->name.text, "*", &known));
	resolver->blame = known.names.count ? spec->second.at : spec->name.at;
	if (!known.names.count)
		TRY(tracefs_match(root, "*", "*", &known));
	vector_each(name, &known.names)
		nearest_offer(&nearest, *name);
	return suggest_hint(error_new(ERROR_USAGE, "no tracepoint matches '%s'", pair), &nearest,
			    "'tacho list tracepoint' shows them");
}
