#include "metric/library.h"

#include <strings.h>

#include "base/text.h"
#include "metric/builtin.h"
#include "metric/file.h"

#define GROUP_SEPARATORS ";, \t"

/* In Linux's tables an uncore metric has a Unit too, which does not tie it to a kind of core. */
static bool core_settle(struct catalogue *catalogue, struct metric_definition *definition)
{
	if (!definition->pmu)
		return true;
	vector_each(core, &catalogue->pmus.cores) {
		if (pmu_matches(*core, definition->pmu)) {
			definition->pmu = (*core)->name;
			return catalogue_allows(catalogue, *core);
		}
	}
	if (!text_after(definition->pmu, "cpu_"))
		definition->pmu = NULL;
	return true;
}

static struct error *definition_add(struct metric_library *library,
				    struct metric_definition definition)
{
	if (!core_settle(library->catalogue, &definition))
		return NULL;
	const struct metric_definition *earlier =
		metric_library_find(library, definition.name, definition.pmu);
	if (!earlier)
		return vector_push(&library->definitions, definition);
	if (definition.origin != METRIC_FROM_FILE)
		return NULL;
	return error_hint(error_new(ERROR_DAMAGED, "%s: the metric '%s' is already defined in %s",
				    definition.path, definition.name, earlier->path),
			  "rename one of them; letter case makes no difference");
}

static struct error *file_add(struct metric_library *library, const char *path)
{
	struct metric_definition *definitions;
	size_t count;

	TRY(metric_file_read(path, &library->arena, &definitions, &count));
	for (size_t i = 0; i < count; i++)
		TRY(definition_add(library, definitions[i]));
	return NULL;
}

static struct error *tables_add(struct metric_library *library)
{
	struct tables *tables;

	TRY(catalogue_tables(library->catalogue, &tables));
	TRY(tables_load_all(tables));
	vector_each(entry, &tables->metrics.list) {
		struct metric_definition definition = metric_definition_from(*entry);

		if (definition.expression)
			TRY(definition_add(library, definition));
	}
	return NULL;
}

static struct error *cores_have_event(struct metric_library *library, const char *name, bool *found)
{
	*found = false;
	vector_each(core, &library->catalogue->pmus.cores) {
		struct event_alias event = { 0 };

		TRY(pmu_find_event(*core, name, &library->arena, &event));
		*found |= event.name != NULL;
	}
	return NULL;
}

static struct error *builtins_add(struct metric_library *library)
{
	for (const struct builtin_family *family = builtin_families; family->metrics; family++) {
		bool applies = true;

		if (family->sysfs_event)
			TRY(cores_have_event(library, family->sysfs_event, &applies));
		for (size_t i = 0; applies && family->metrics[i].name; i++) {
			struct metric_definition definition = family->metrics[i];

			definition.origin = METRIC_BUILT_IN;
			definition.uses_scales = family->uses_scales;
			definition.needs_whole_cores = family->needs_whole_cores;
			TRY(definition_add(library, definition));
		}
	}
	return NULL;
}

struct error *metric_library_open(struct metric_library *library, struct catalogue *catalogue,
				  const char *const *paths, size_t path_count)
{
	library->catalogue = catalogue;
	TRY(pmu_set_find_cores(&catalogue->pmus));
	for (size_t i = 0; i < path_count; i++)
		TRY(file_add(library, paths[i]));
	TRY(tables_add(library));
	return builtins_add(library);
}

const struct metric_definition *metric_library_find(const struct metric_library *library,
						    const char *name, const char *pmu)
{
	vector_each(definition, &library->definitions) {
		if (strcasecmp(definition->name, name) == 0 &&
		    (!pmu || !definition->pmu || text_equal(pmu, definition->pmu)))
			return definition;
	}
	return NULL;
}

/* Moves to the next group of a list, and gives its length; 0 at the end. */
static size_t group_next(const char **groups)
{
	if (!*groups)
		return 0;
	*groups += strspn(*groups, GROUP_SEPARATORS);
	size_t length = strcspn(*groups, ";,");
	while (length && strchr(GROUP_SEPARATORS, (*groups)[length - 1]))
		length--;
	return length;
}

static bool group_is(const char *group, size_t length, const char *name)
{
	return strncasecmp(group, name, length) == 0 && !name[length];
}

static bool groups_have(const char *groups, const char *name)
{
	for (size_t length; (length = group_next(&groups)); groups += length) {
		if (group_is(groups, length, name))
			return true;
	}
	return false;
}

static struct error *group_add(struct folder_names *groups, const char *group, size_t length)
{
	vector_each(name, &groups->names) {
		if (group_is(group, length, *name))
			return NULL;
	}
	const char *name = arena_text_span(&groups->arena, group, length);
	TRY_ALLOCATE(name);
	return vector_push(&groups->names, name);
}

struct error *metric_library_groups(const struct metric_library *library,
				    struct folder_names *groups)
{
	vector_each(definition, &library->definitions) {
		const char *next = definition->groups;

		for (size_t length; (length = group_next(&next)); next += length)
			TRY(group_add(groups, next, length));
	}
	return NULL;
}

const char *metric_library_describe_group(const struct metric_library *library, const char *group)
{
	return tables_group_description(&library->catalogue->tables, group) ?:
		       builtin_group_description(group);
}

bool metric_library_group_has(const struct metric_library *library, const char *group,
			      const struct metric_definition *definition)
{
	if (!groups_have(definition->groups, group))
		return false;
	if (definition->origin != METRIC_BUILT_IN || text_after(definition->groups, "Default"))
		return true;
	vector_each(other, &library->definitions) {
		if (other->origin == METRIC_FROM_TABLES && groups_have(other->groups, group))
			return false;
	}
	return true;
}

void metric_library_free(struct metric_library *library)
{
	vector_free(&library->definitions);
	arena_free(&library->arena);
}
