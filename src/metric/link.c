#include "metric/link.h"

#include "base/text.h"
#include "kernel/cpuid.h"

struct linker {
	struct metric *metric;
	struct metric_set *set;
	const struct metric_library *library;
	const char *pmu;
	struct id_map linked; /* from a definition's index to its node */
	/* The definitions that are being linked, outermost first. */
	const struct metric_definition *path[METRIC_NESTING_LIMIT + 1];
	size_t depth;
};

static void linker_free(struct linker *linker)
{
	id_map_free(&linker->linked);
}

static struct error *node_add(struct linker *linker, struct node node, uint32_t *index)
{
	*index = (uint32_t)linker->metric->expression.nodes.count;
	return vector_push(&linker->metric->expression.nodes, node);
}

static struct error *number_add(struct linker *linker, double number, uint32_t *index)
{
	return node_add(linker, (struct node){ NODE_NUMBER, .number = number }, index);
}

static struct error *missing_add(struct linker *linker, const char *why, uint32_t *index)
{
	TRY_ALLOCATE(why);
	return node_add(linker, (struct node){ NODE_MISSING, .text = why }, index);
}

static struct error *source_find(struct linker *linker, const char *name,
				 struct metric_source **source)
{
	return metric_sources_find(&linker->set->sources, linker->library->catalogue, name,
				   linker->pmu, source);
}

static struct error *literal_link(struct linker *linker, const struct node *node, uint32_t *index)
{
	const struct metric_options *options = &linker->set->options;
	uint64_t value;

	if (node->literal == TOOL_CORE_WIDE)
		return number_add(linker, options->whole_cores, index);
	if (node->literal == TOOL_TARGET_CPU)
		return number_add(linker, options->target_is_cpus, index);
	TRY(catalogue_constant(linker->library->catalogue, node->literal, &value));
	if (value || node->literal == TOOL_HAS_PMEM || node->literal == TOOL_SMT_ON)
		return number_add(linker, (double)value, index);
	return missing_add(linker,
			   arena_format(&linker->set->arena, "%s is not known here", node->text),
			   index);
}

static struct error *enquiry_link(struct linker *linker, const struct node *node, uint32_t *index)
{
	struct metric_source *source;

	TRY(source_find(linker, node->text, &source));
	if (node->kind == NODE_HAS_EVENT)
		return number_add(linker, !source->missing, index);
	return source->missing ? missing_add(linker, source->missing, index) :
				 number_add(linker, (double)source->count, index);
}

static bool cpu_is(const struct linker *linker, const char *pattern)
{
	char id[CPUID_SIZE];
	int cpu = 0;

	vector_each(core, &linker->library->catalogue->pmus.cores) {
		if (linker->pmu && text_equal((*core)->name, linker->pmu) &&
		    (*core)->cpus.numbers.count)
			cpu = (*core)->cpus.numbers.items[0];
	}
	return cpuid_read(cpu, id) && cpuid_matches(id, pattern);
}

static struct error *operand_link(struct linker *linker, const struct node *node, uint32_t *index)
{
	struct metric *metric = linker->metric;
	struct operand operand = {
		.name = node->text,
		.scaled = linker->depth && linker->path[linker->depth - 1]->uses_scales,
		.counts_counters = node->kind == NODE_AGGREGATED_COUNT,
		.before_hyphen = node->before_hyphen,
	};
	uint32_t at = 0;

	while (at < metric->operands.count &&
	       !(text_equal(metric->operands.items[at].name, operand.name) &&
		 metric->operands.items[at].scaled == operand.scaled &&
		 metric->operands.items[at].counts_counters == operand.counts_counters))
		at++;
	if (at == metric->operands.count)
		TRY(vector_push(&metric->operands, operand));
	return node_add(linker, (struct node){ NODE_OPERAND, .operand = at }, index);
}

static struct error *definition_link(struct linker *linker,
				     const struct metric_definition *definition, uint32_t *index);

/*
 * A metric may bear the name of an event. The name is still the event in that metric's own value,
 * and in the vendor's and the built-in metrics, which were written without knowing of it.
 */
static bool yields_to_event(const struct linker *linker, const struct metric_definition *named)
{
	const struct metric_definition *user =
		linker->depth ? linker->path[linker->depth - 1] : linker->metric->definition;

	return named == user ? linker->depth > 0 : named->origin < user->origin;
}

static struct error *name_link(struct linker *linker, const struct node *node, uint32_t *index)
{
	const struct metric_definition *named =
		metric_library_find(linker->library, node->text, linker->pmu);
	struct metric_source *source;

	if (named && yields_to_event(linker, named)) {
		TRY(source_find(linker, node->text, &source));
		named = source->missing ? named : NULL;
	}
	return named ? definition_link(linker, named, index) : operand_link(linker, node, index);
}

/* `places` has the index of each earlier node of the same expression. */
static struct error *node_link(struct linker *linker, struct node node, const uint32_t *places,
			       uint32_t *index)
{
	switch (node.kind) {
	case NODE_NAME:
		return name_link(linker, &node, index);
	case NODE_AGGREGATED_COUNT:
		return operand_link(linker, &node, index);
	case NODE_LITERAL:
		return literal_link(linker, &node, index);
	case NODE_SOURCE_COUNT:
	case NODE_HAS_EVENT:
		return enquiry_link(linker, &node, index);
	case NODE_CPUID_MATCHES:
		return number_add(linker, cpu_is(linker, node.text), index);
	default:
		for (size_t i = 0; i < node_input_count(&node); i++)
			node.inputs[i] = places[node.inputs[i]];
		return node_add(linker, node, index);
	}
}

/* A table may be newer than tacho, and its other metrics are still good. */
static struct error *unparsed_link(struct linker *linker,
				   const struct metric_definition *definition, struct error *error,
				   uint32_t *index)
{
	const char *why = arena_format(&linker->set->arena, "the table's %s cannot be parsed: %s",
				       definition->name, error->message);

	error_free(error);
	return missing_add(linker, why, index);
}

static struct error *text_link(struct linker *linker, const struct metric_definition *definition,
			       const char *text, uint32_t *index)
{
	AUTO_EXPRESSION struct expression parsed = { 0 };
	size_t fault;
	struct error *error = expression_parse(&parsed, text, &linker->set->arena, &fault);

	if (error && error->kind == ERROR_USAGE && definition->origin == METRIC_FROM_TABLES)
		return unparsed_link(linker, definition, error, index);
	if (error)
		return error_prefix(error_locate(error, text, fault), "%s: in the %s of '%s'",
				    definition->path ?: "built in",
				    text == definition->threshold ? "MetricThreshold" :
								    "MetricExpr",
				    definition->name);
	AUTO_FREE uint32_t *places = calloc(parsed.nodes.count, sizeof(*places));
	TRY_ALLOCATE(places);
	for (size_t i = 0; i < parsed.nodes.count; i++)
		TRY(node_link(linker, parsed.nodes.items[i], places, &places[i]));
	*index = places[parsed.nodes.count - 1];
	return NULL;
}

static struct error *cycle_name(const struct linker *linker, size_t start)
{
	struct error *error = error_new(ERROR_DAMAGED, "a cycle of metrics: ");

	for (size_t i = start; i < linker->depth; i++)
		error = error_append(error, "%s -> ", linker->path[i]->name);
	return error_hint(error_append(error, "%s", linker->path[start]->name),
			  "write one of them in terms of events");
}

static struct error *definition_link(struct linker *linker,
				     const struct metric_definition *definition, uint32_t *index)
{
	uint64_t key = (uint64_t)(definition - linker->library->definitions.items);
	const struct metric_options *options = &linker->set->options;
	uint64_t shares_core = false;

	if ((*index = id_map_get(&linker->linked, key)) != NO_ID)
		return NULL;
	if (definition->needs_whole_cores && (!options->whole_cores || options->splits_cores))
		TRY(catalogue_constant(linker->library->catalogue, TOOL_SMT_ON, &shares_core));
	if (shares_core)
		return missing_add(
			linker,
			"with SMT this CPU counts slots for a whole core: use -a --per-core",
			index);
	for (size_t i = 0; i < linker->depth; i++) {
		if (linker->path[i] == definition)
			return cycle_name(linker, i);
	}
	if (linker->depth == COUNT_OF(linker->path))
		return error_new(ERROR_DAMAGED,
				 "from '%s' to '%s', metrics nest deeper than the limit of %d",
				 linker->path[0]->name, definition->name, METRIC_NESTING_LIMIT);
	linker->path[linker->depth++] = definition;
	TRY(text_link(linker, definition, definition->expression, index));
	linker->depth--;
	return id_map_set(&linker->linked, key, *index);
}

static void uses_mark(struct metric *metric, const struct value *values, bool *needed,
		      uint32_t root, enum operand_purpose use)
{
	const struct expression *expression = &metric->expression;

	needed[root] = true;
	expression_spread_need(expression, values, needed);
	for (size_t i = 0; i < expression->nodes.count; i++) {
		const struct node *node = &expression->nodes.items[i];

		if (needed[i] && node->kind == NODE_OPERAND)
			metric->operands.items[node->operand].use = use;
		needed[i] = false;
	}
}

/* Finds what can change the results, given the constants and what is missing. */
static struct error *uses_find(struct metric *metric)
{
	size_t count = metric->expression.nodes.count;
	AUTO_FREE struct value *operands = calloc(metric->operands.count + 1, sizeof(*operands));
	AUTO_FREE struct value *values = calloc(count + 1, sizeof(*values));
	AUTO_FREE bool *needed = calloc(count + 1, sizeof(*needed));

	TRY_ALLOCATE(operands && values && needed);
	for (size_t i = 0; i < metric->operands.count; i++) {
		struct operand *operand = &metric->operands.items[i];

		operands[i] =
			(struct value){ .missing = operand->missing, .varies = !operand->missing };
		operand->use = OPERAND_UNUSED;
	}
	expression_evaluate(&metric->expression, operands, values);
	metric->threshold_missing = NULL;
	if (metric->threshold != NO_ID && !values[metric->value].missing) {
		metric->threshold_missing = values[metric->threshold].missing;
		uses_mark(metric, values, needed, metric->threshold, OPERAND_FOR_THRESHOLD);
	}
	uses_mark(metric, values, needed, metric->value, OPERAND_FOR_VALUE);
	return NULL;
}

static struct error *operand_resolve(struct linker *linker, struct operand *operand)
{
	struct metric_source *source;

	TRY(source_find(linker, operand->name, &source));
	operand->source = source->missing ? NULL : source;
	operand->missing = source->missing;
	if (operand->missing && operand->before_hyphen)
		TRY_ALLOCATE(operand->missing = arena_format(
				     &linker->set->arena, "%s; a hyphen in a name is written \\-",
				     source->missing));
	return NULL;
}

struct error *metric_link(struct metric *metric, struct metric_set *set,
			  const struct metric_library *library, const char *pmu)
{
	CLEANUP(linker_free) struct linker linker = { metric, set, library, pmu };
	const struct metric_definition *definition = metric->definition;

	metric->threshold = NO_ID;
	TRY(definition_link(&linker, definition, &metric->value));
	if (definition->threshold)
		TRY(text_link(&linker, definition, definition->threshold, &metric->threshold));
	TRY(uses_find(metric));
	vector_each(operand, &metric->operands) {
		if (operand->use)
			TRY(operand_resolve(&linker, operand));
	}
	return uses_find(metric);
}
