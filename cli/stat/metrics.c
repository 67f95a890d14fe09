#include "cli/stat/metrics.h"

#include <stdio.h>

#include "base/text.h"
#include "event/parse.h"
#include "kernel/topology.h"

#define TABLES_HINT "a vendor's metrics need its tables, and 'tacho doctor' says where to get them"

static bool share_core(int a, int b)
{
	struct cpu_place x = topology_place(a), y = topology_place(b);

	return x.socket == y.socket && x.die == y.die && x.core == y.core;
}

/* Whether all that runs on a core is counted, if anything is. */
static struct error *cores_are_whole(const struct target *target, bool *whole)
{
	AUTO_NUMBER_SET struct number_set online = { 0 };

	*whole = target->kind == TARGET_CPUS;
	if (*whole && target->cpus.numbers.count)
		TRY(topology_online_cpus(&online));
	vector_each(other, &online.numbers) {
		if (number_set_has(&target->cpus, *other))
			continue;
		vector_each(cpu, &target->cpus.numbers)
			*whole = *whole && !share_core(*cpu, *other);
	}
	return NULL;
}

static struct error *name_unknown(const struct metric_library *library, const char *name)
{
	AUTO_FOLDER_NAMES struct folder_names groups = { 0 };
	struct nearest nearest = { .typed = name };

	TRY(metric_library_groups(library, &groups));
	vector_each(definition, &library->definitions)
		nearest_offer(&nearest, definition->name);
	vector_each(group, &groups.names)
		nearest_offer(&nearest, *group);
	struct error *error = error_new(ERROR_USAGE, "unknown metric or group '%s'", name);
	if (nearest.best)
		return error_hint(error, "did you mean '%s'?", nearest.best);
	return error_hint(error, "'tacho list metric metricgroup' shows them%s",
			  library->catalogue->tables.files.list.count ? "" : "; " TABLES_HINT);
}

static struct error *names_add(struct metric_set *set, const struct metric_library *library,
			       const char *list)
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;
	bool found;

	TRY_ALLOCATE(copy);
	for (const char *name; (name = strsep(&rest, ","));) {
		name += strspn(name, " ");
		TRY(metric_set_add_named(set, library, name, &found));
		if (!found)
			return name_unknown(library, name);
	}
	return NULL;
}

static struct error *files_add(struct metric_set *set, const struct metric_library *library)
{
	vector_each(definition, &library->definitions) {
		if (definition->origin == METRIC_FROM_FILE)
			TRY(metric_set_add(set, library, definition));
	}
	return NULL;
}

/* Intel and Arm have one name for the levels, and AMD another. */
static struct error *topdown_add(struct metric_set *set, const struct metric_library *library,
				 int level)
{
	static const char *const families[] = { "TopdownL", "PipelineL" };
	char group[32];
	bool found = false;

	for (size_t i = 0; i < COUNT_OF(families) && !found; i++) {
		snprintf(group, sizeof(group), "%s%d", families[i], level);
		TRY(metric_set_add_named(set, library, group, &found));
	}
	if (found)
		return NULL;
	return error_hint(error_new(ERROR_UNSUPPORTED,
				    "there are no top-down metrics of level %d for this CPU",
				    level),
			  library->catalogue->tables.files.list.count ?
				  "'tacho list metricgroup' shows the groups that it has" :
				  TABLES_HINT);
}

/* The vendors' metrics would come out as 0 on a CPU that has no transactions. */
static struct error *transaction_add(struct metric_set *set, const struct metric_library *library)
{
	bool found = false;

	if (event_exists(library->catalogue, "cycles-t"))
		TRY(metric_set_add_named(set, library, "transaction", &found));
	return found ? NULL :
		       error_hint(error_new(ERROR_UNSUPPORTED,
					    "-T: this CPU has no events for transactional memory"),
				  "they need Intel's TSX, switched on");
}

struct error *stat_metrics_choose(struct metric_set *set, const struct stat_settings *settings,
				  const struct target *target, struct catalogue *catalogue,
				  struct event_list *list)
{
	const struct stat_metric_options *options = &settings->metrics;
	AUTO_METRIC_LIBRARY struct metric_library library = { 0 };

	set->options = (struct metric_options){ .target_is_cpus = target->kind == TARGET_CPUS,
						.sum_core_kinds = settings->view.hybrid_merge,
						.no_group = options->no_group,
						.no_merge = options->no_merge,
						.no_threshold = options->no_threshold };
	TRY(cores_are_whole(target, &set->options.whole_cores));
	TRY(metric_library_open(&library, catalogue, options->files.texts.items,
				options->files.texts.count));
	vector_each(names, &options->names.texts)
		TRY(names_add(set, &library, *names));
	if (!options->names.texts.count)
		TRY(files_add(set, &library));
	if (options->topdown)
		TRY(topdown_add(set, &library, (int)options->topdown_level ?: 1));
	if (options->transaction)
		TRY(transaction_add(set, &library));
	return metric_set_schedule(set, catalogue, list);
}
