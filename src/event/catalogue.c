#include <strings.h>

#include "base/text.h"
#include "event/catalogue.h"
#include "event/table_event.h"
#include "kernel/cpuid.h"
#include "kernel/topology.h"
#include "kernel/tracefs.h"

/* "atom" stands for cpu_atom. */
static bool filter_matches(struct pmu *pmu, const char *filter)
{
	const char *kind = text_after(pmu->name, "cpu_");

	return pmu_matches(pmu, filter) || (kind && text_equal(kind, filter));
}

static struct error *filter_check(struct catalogue *catalogue)
{
	const char *filter = catalogue->options.pmu_filter;

	TRY(pmu_set_list(&catalogue->pmus));
	vector_each(pmu, &catalogue->pmus.all) {
		if (filter_matches(pmu, filter)) {
			TRY(pmu_load(pmu));
			catalogue->filter_is_for_cores = pmu->kind == PMU_CORE;
			return NULL;
		}
	}
	return error_hint(error_new(ERROR_USAGE,
				    "this machine has no PMU or kind of core called '%s'", filter),
			  "the PMUs are the folders of %s/" SYSFS_PMUS, sysfs_root());
}

struct error *catalogue_new(const struct catalogue_options *options, struct catalogue **catalogue)
{
	AUTO(catalogue_free) struct catalogue *made = calloc(1, sizeof(*made));

	TRY_ALLOCATE(made);
	made->options = *options;
	made->tracefs = -1;
	if (options->pmu_filter)
		TRY(filter_check(made));
	*catalogue = TAKE(made);
	return NULL;
}

void catalogue_free(struct catalogue *catalogue)
{
	if (!catalogue)
		return;
	tables_free(&catalogue->tables);
	pmu_set_free(&catalogue->pmus);
	cleanup_close(&catalogue->tracefs);
	free(catalogue->pfm);
	free(catalogue);
}

struct error *catalogue_tables(struct catalogue *catalogue, struct tables **tables)
{
	*tables = &catalogue->tables;
	if (!catalogue->tables_opened) {
		tables_free(*tables);
		TRY(tables_open(*tables, catalogue->options.tables, &catalogue->pmus));
		catalogue->tables_opened = true;
	}
	return NULL;
}

struct error *catalogue_pfm(struct catalogue *catalogue, struct pfm **pfm)
{
	if (!catalogue->pfm)
		TRY(pfm_open(&catalogue->pfm));
	*pfm = catalogue->pfm;
	return NULL;
}

struct error *catalogue_tracefs(struct catalogue *catalogue, int *root)
{
	if (catalogue->tracefs < 0)
		TRY(tracefs_open(&catalogue->tracefs));
	*root = catalogue->tracefs;
	return NULL;
}

bool catalogue_allows(const struct catalogue *catalogue, struct pmu *pmu)
{
	const char *filter = catalogue->options.pmu_filter;

	return !filter || catalogue->filter_is_for_cores != (pmu->kind == PMU_CORE) ||
	       filter_matches(pmu, filter);
}

struct error *catalogue_find_event(struct catalogue *catalogue, struct pmu *pmu, const char *name,
				   struct arena *arena, struct event_alias *event)
{
	struct tables *tables;

	/* Vendors describe only cores and uncores, so msr/tsc/ need not wait for a table. */
	if (pmu->kind == PMU_OTHER)
		return pmu_find_event(pmu, name, arena, event);
	TRY(catalogue_tables(catalogue, &tables));
	TRY(tables_load_event(tables, name));
	vector_each(entry, &tables->events.list) {
		if (strcasecmp((*entry)->name, name) == 0 && table_entry_is_for(*entry, pmu))
			return table_event_describe(tables, *entry, arena, event);
	}
	return pmu_find_event(pmu, name, arena, event);
}

static struct error *count_read(enum event_tool tool, uint64_t *value)
{
	AUTO_NUMBER_SET struct number_set present = { 0 };
	struct topology_counts counts;

	TRY(topology_count(&counts));
	TRY(topology_present_cpus(&present));

	const int values[] = {
		[TOOL_NUM_CORES] = counts.cores,      [TOOL_NUM_CPUS] = (int)present.numbers.count,
		[TOOL_NUM_CPUS_ONLINE] = counts.cpus, [TOOL_NUM_DIES] = counts.dies,
		[TOOL_NUM_PACKAGES] = counts.sockets, [TOOL_SMT_ON] = counts.cpus > counts.cores,
	};

	*value = (uint64_t)values[tool];
	return NULL;
}

/* How many operations an Arm core can start in a cycle. */
static struct error *slots_read(struct pmu_set *pmus, uint64_t *value)
{
	char line[32];

	TRY(pmu_set_find_cores(pmus));
	vector_each(core, &pmus->cores) {
		if (sysfs_read_line(line, sizeof(line), SYSFS_PMUS "/%s/caps/slots",
				    (*core)->name) &&
		    text_to_u64(line, value))
			break;
	}
	return NULL;
}

struct error *catalogue_constant(struct catalogue *catalogue, enum event_tool tool, uint64_t *value)
{
	*value = 0;
	switch (tool) {
	case TOOL_HAS_PMEM:
		*value = sysfs_exists("firmware/acpi/tables/NFIT");
		return NULL;
	case TOOL_SYSTEM_TSC_FREQ:
		*value = cpuid_tsc_frequency();
		return NULL;
	case TOOL_SLOTS:
		return slots_read(&catalogue->pmus, value);
	case TOOL_NUM_CORES:
	case TOOL_NUM_CPUS:
	case TOOL_NUM_CPUS_ONLINE:
	case TOOL_NUM_DIES:
	case TOOL_NUM_PACKAGES:
	case TOOL_SMT_ON:
		return count_read(tool, value);
	default:
		return NULL;
	}
}
