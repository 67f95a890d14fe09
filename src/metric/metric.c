#include "metric/metric.h"

#include <math.h>
#include <strings.h>

#include "metric/link.h"

static void metric_free(struct metric *metric)
{
	expression_free(&metric->expression);
	vector_free(&metric->operands);
}

/* Whether a name of its value stands for an event on each of several kinds of core. */
static bool spans_cores(const struct metric *metric)
{
	vector_each(operand, &metric->operands) {
		if (operand->use == OPERAND_FOR_VALUE && operand->source->count > 1 &&
		    operand->source->events[0].pmu_kind == PMU_CORE)
			return true;
	}
	return false;
}

static struct error *metric_keep(struct metric_set *set, const struct metric_library *library,
				 struct metric *metric, const char *pmu)
{
	const struct metric_definition *definition = metric->definition;
	const char *unit;

	/* Users' files have been checked, so a bad ScaleUnit here comes from a vendor's table. */
	if (!metric_scale_parse(definition->scale_unit, &metric->scale, &unit)) {
		metric->value = (uint32_t)metric->expression.nodes.count;
		metric->scale = 1;
		unit = "";
		TRY(vector_push(&metric->expression.nodes,
				(struct node){ NODE_MISSING,
					       .text = "the table's ScaleUnit has no number" }));
	}
	/* A table may be newer than tacho, so a constraint that is not known is passed over. */
	metric_constraint_parse(definition->constraint, &metric->constraint);
	TRY_ALLOCATE(metric->unit = arena_text(&set->arena, unit));
	if (pmu && library->catalogue->pmus.cores.count > 1)
		metric->name = arena_format(&set->arena, "%s [%s]", definition->name, pmu);
	else
		metric->name = arena_text(&set->arena, definition->name);
	TRY_ALLOCATE(metric->name);
	TRY(vector_push(&set->metrics, *metric));
	*metric = (struct metric){ 0 };
	return NULL;
}

struct error *metric_set_add(struct metric_set *set, const struct metric_library *library,
			     const struct metric_definition *definition)
{
	CLEANUP(metric_free) struct metric metric = { definition };

	vector_each(added, &set->metrics) {
		if (added->definition == definition)
			return NULL;
	}
	TRY(metric_link(&metric, set, library, definition->pmu));
	if (set->options.sum_core_kinds || !spans_cores(&metric))
		return metric_keep(set, library, &metric, definition->pmu);
	vector_each(core, &library->catalogue->pmus.cores) {
		CLEANUP(metric_free) struct metric for_core = { definition };

		TRY(metric_link(&for_core, set, library, (*core)->name));
		TRY(metric_keep(set, library, &for_core, (*core)->name));
	}
	return NULL;
}

struct error *metric_set_add_named(struct metric_set *set, const struct metric_library *library,
				   const char *name, bool *found)
{
	*found = false;
	vector_each(definition, &library->definitions) {
		if (strcasecmp(definition->name, name) != 0 && strcasecmp(name, "all") != 0 &&
		    !metric_library_group_has(library, name, definition))
			continue;
		*found = true;
		TRY(metric_set_add(set, library, definition));
	}
	return NULL;
}

void metric_set_free(struct metric_set *set)
{
	vector_each(metric, &set->metrics)
		metric_free(metric);
	vector_free(&set->metrics);
	metric_sources_free(&set->sources);
	arena_free(&set->arena);
}

struct error *metric_evaluate(const struct metric *metric, const struct value *operands,
			      struct metric_result *result)
{
	AUTO_FREE struct value *values = calloc(metric->expression.nodes.count, sizeof(*values));

	TRY_ALLOCATE(values);
	expression_evaluate(&metric->expression, operands, values);
	result->value = values[metric->value];
	/* Adding 0 takes the sign off a negative zero. */
	result->value.number = result->value.number * metric->scale + 0.0;
	if (!isfinite(result->value.number))
		result->value = (struct value){ .missing = "it is too large" };
	result->exceeded = metric->threshold == NO_ID ? (struct value){ .missing = "it has none" } :
							values[metric->threshold];
	return NULL;
}
