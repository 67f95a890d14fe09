#include "cli/stat/metrics.h"

#include <stdio.h>

#include "base/text.h"
#include "event/parse.h"
#include "kernel/topology.h"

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

/*
 * Gives an error about a metric that is not defined its hint: `advice`, and what the tables lack.
 */
static struct error *tables_blame(struct error *error, const struct metric_library *library,
				  const char *advice)
{
	const struct tables *tables = &library->catalogue->tables;
	const char *link = text_ends_with(advice, "?") ? " Otherwise," : ";";

	if (!tables->folder)
		return error_hint(
			error,
			"%s%s a vendor's metrics need its tables, and 'tacho doctor' says "
			"where to get them",
			advice, link);
	if (!tables->files.list.count)
		return error_hint(error, "%s%s %s has no table for this processor (%s)", advice,
				  link, tables->folder, tables->cpuid);
	vector_each(file, &tables->files.list) {
		if (file->role == TABLE_PERFMON_EVENTS)
			return error_hint(
				error,
				"%s%s Linux's tools/perf/pmu-events/arch has more metrics "
				"than perfmon",
				advice, link);
	}
	return error_hint(error, "%s", advice);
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
	AUTO_FREE char *advice = nearest.best ?
					 text_format("did you mean '%s'?", nearest.best) :
					 strdup("'tacho list metric metricgroup' shows them");
	TRY_ALLOCATE(advice);
	return tables_blame(error_new(ERROR_USAGE, "unknown metric or group '%s'", name), library,
			    advice);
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
	return tables_blame(error_new(ERROR_UNSUPPORTED,
				      "there are no top-down metrics of level %d for this CPU",
				      level),
			    library, "'tacho list metricgroup' shows the groups that it has");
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

/* A vendor's threshold that this machine cannot judge is nothing that the user could mend. */
static void thresholds_explain(const struct metric_set *set, struct notes *notes)
{
	vector_each(metric, &set->metrics) {
		if (metric->threshold_missing && metric->definition->origin == METRIC_FROM_FILE)
			notes_add_as(notes, NOTE_UNCOUNTED, NULL,
				     "the threshold of %s is unavailable: %s", metric->name,
				     metric->threshold_missing);
	}
}

struct error *stat_metrics_choose(struct metric_set *set, const struct stat_settings *settings,
				  const struct target *target, struct catalogue *catalogue,
				  struct event_list *list)
{
	const struct stat_metric_options *options = &settings->metrics;
	AUTO_METRIC_LIBRARY struct metric_library library = { 0 };

	set->options = (struct metric_options){
		.target_is_cpus = target->kind == TARGET_CPUS,
		.splits_cores = settings->view.by.grouping == STAT_PER_CPU || target->cgroups.count,
		.sum_core_kinds = settings->view.hybrid_merge,
		.no_group = options->no_group,
		.no_merge = options->no_merge,
		.no_threshold = options->no_threshold
	};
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
	thresholds_explain(set, catalogue->options.notes);
	return metric_set_schedule(set, catalogue, list);
}
