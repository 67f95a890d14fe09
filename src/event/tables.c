#include "event/tables.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "kernel/cpuid.h"

/* Searching a file's text is far cheaper than parsing it, but not if it is done for many names. */
#define MAX_SEARCHES 16

static struct error *folder_find(struct tables *tables, const char *given)
{
	const char *variable = secure_getenv("TACHO_EVENT_TABLES");
	const char *data = secure_getenv("XDG_DATA_HOME"), *home = secure_getenv("HOME");
	struct arena *arena = &tables->files.arena;
	const char *usual;

	if (given || (variable && *variable)) {
		TRY_ALLOCATE(tables->folder = arena_text(arena, given ? given : variable));
		return NULL;
	}
	if (data && *data)
		usual = arena_format(arena, "%s/tacho/tables", data);
	else
		usual = arena_format(arena, "%s/.local/share/tacho/tables", home ? home : "");
	TRY_ALLOCATE(usual);
	if (access(usual, F_OK) == 0)
		tables->folder = usual;
	return NULL;
}

static int first_cpu(const struct pmu *pmu)
{
	return pmu->cpus.numbers.count ? pmu->cpus.numbers.items[0] : 0;
}

/* Arm's kinds of core have an id and a table each; Intel's share one id. */
static bool cores_differ(const struct pmu_set *pmus, const char *first)
{
	char id[CPUID_SIZE];

	vector_each(core, &pmus->cores) {
		if (cpuid_read(first_cpu(*core), id) && !text_equal(id, first))
			return true;
	}
	return false;
}

struct error *tables_open(struct tables *tables, const char *folder, struct pmu_set *pmus)
{
	char id[CPUID_SIZE];

	TRY(folder_find(tables, folder));
	TRY_ALLOCATE(tables->cpuid = arena_text(&tables->files.arena, cpuid_read(0, id) ? id : ""));
	if (!tables->folder || !*tables->cpuid)
		return NULL;
	TRY(pmu_set_find_cores(pmus));
	if (!cores_differ(pmus, tables->cpuid))
		return table_map_choose(&tables->files, tables->folder, tables->cpuid, NULL);
	vector_each(core, &pmus->cores) {
		if (cpuid_read(first_cpu(*core), id))
			TRY(table_map_choose(&tables->files, tables->folder, id, (*core)->name));
	}
	return NULL;
}

const char *table_entry_text(const struct table_entry *entry, const char *key)
{
	const char *text = json_text(entry->own, key);

	return text ? text : json_text(entry->standard, key);
}

bool table_entry_is_for(const struct table_entry *entry, struct pmu *pmu)
{
	return entry->pmu ? pmu_matches(pmu, entry->pmu) : pmu->kind == PMU_CORE;
}

/* Most units are their PMU's name in capitals. */
static struct error *unit_to_pmu(const char *unit, struct arena *arena, const char **pmu)
{
	static const char *const others[][2] = {
		{ "CBO", "cbox" },     { "SBO", "sbox" },     { "QPI LL", "qpi" },
		{ "UPI LL", "upi" },   { "iMPH-U", "arb" },   { "NCU", "cncu" },
		{ "L3PMC", "amd_l3" }, { "DFPMC", "amd_df" }, { "UMCPMC", "amd_umc" },
	};
	char *name;

	if (!unit || text_equal(unit, "core") || text_equal(unit, "cpu"))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(others); i++) {
		if (text_equal(unit, others[i][0]))
			unit = others[i][1];
	}
	TRY_ALLOCATE(*pmu = name = arena_text(arena, unit));
	for (; *name; name++)
		*name = (char)tolower((unsigned char)*name);
	return NULL;
}

static struct error *file_decode(struct table_file *file)
{
	struct error *error = file->text.size ? NULL : json_file_decode(file->path, &file->text);

	if (error)
		output_free(&file->text);
	return error;
}

static struct error *file_parse(struct table_file *file)
{
	if (file->root)
		return NULL;
	TRY(file_decode(file));
	TRY(json_file_parse(file->path, &file->text, 0, &file->root));
	output_free(&file->text);
	return NULL;
}

static const char *object_name(const json_t *object)
{
	const char *name = json_text(object, "EventName");

	return name ? name : json_text(object, "MetricName");
}

static struct error *standard_find(struct tables *tables, const char *name,
				   struct table_entry *entry)
{
	vector_each(file, &tables->files.list) {
		if (file->role != TABLE_STANDARD)
			continue;
		TRY(file_parse(file));
		for (size_t i = 0; i < json_array_size(file->root); i++) {
			const json_t *object = json_array_get(file->root, i);
			const char *candidate = object_name(object);

			if (candidate && strcasecmp(candidate, name) == 0) {
				entry->standard = object;
				return NULL;
			}
		}
	}
	return error_new(ERROR_DAMAGED, "%s refers to '%s', which is not a standard event",
			 entry->path, name);
}

static struct error *entry_add(struct tables *tables, const struct table_file *file,
			       const json_t *object)
{
	const char *reference = json_text(object, "ArchStdEvent");
	struct table_entry *entry;

	TRY_ALLOCATE(entry = arena_new(&tables->files.arena, struct table_entry));
	*entry = (struct table_entry){
		.own = object, .path = file->path, .role = file->role, .pmu = file->pmu
	};
	if (reference)
		TRY(standard_find(tables, reference, entry));
	TRY(unit_to_pmu(table_entry_text(entry, "Unit"), &tables->files.arena, &entry->pmu));
	if ((entry->name = table_entry_text(entry, "MetricName")))
		return vector_push(&tables->metrics.list, entry);
	if ((entry->name = table_entry_text(entry, "EventName")))
		return vector_push(&tables->events.list, entry);
	return NULL;
}

static struct error *file_load(struct tables *tables, struct table_file *file)
{
	if (file->root || file->role == TABLE_STANDARD)
		return NULL;
	TRY(file_parse(file));

	const json_t *objects =
		json_is_array(file->root) ? file->root : json_object_get(file->root, "Events");

	for (size_t i = 0; i < json_array_size(objects); i++)
		TRY(entry_add(tables, file, json_array_get(objects, i)));
	return NULL;
}

struct error *tables_load_all(struct tables *tables)
{
	vector_each(file, &tables->files.list)
		TRY(file_load(tables, file));
	return NULL;
}

struct error *tables_load_event(struct tables *tables, const char *name)
{
	if (tables->searches == MAX_SEARCHES)
		return tables_load_all(tables);
	tables->searches++;

	/* With its quotes, the name does not match the expressions of metrics that use it. */
	AUTO_FREE char *quoted = text_format("\"%s\"", name);

	TRY_ALLOCATE(quoted);
	vector_each(file, &tables->files.list) {
		if (file->root || file->role == TABLE_STANDARD)
			continue;
		TRY(file_decode(file));
		if (strcasestr(output_string(&file->text), quoted))
			TRY(file_load(tables, file));
	}
	return NULL;
}

const char *tables_group_description(const struct tables *tables, const char *group)
{
	vector_each(file, &tables->files.list) {
		if (file->role == TABLE_GROUPS && json_text(file->root, group))
			return json_text(file->root, group);
	}
	return NULL;
}

static struct retire_latency latency_read(const json_t *object, const char *minimum_key,
					  const char *mean_key, const char *maximum_key)
{
	const char *minimum = json_text(object, minimum_key), *mean = json_text(object, mean_key),
		   *maximum = json_text(object, maximum_key);
	struct retire_latency latency = { 0 };

	latency.known = minimum && text_to_double(minimum, &latency.minimum) && mean &&
			text_to_double(mean, &latency.mean) && maximum &&
			text_to_double(maximum, &latency.maximum);
	return latency;
}

struct retire_latency tables_retire_latency(const struct tables *tables,
					    const struct table_entry *event)
{
	vector_each(file, &tables->files.list) {
		const json_t *figures;

		if (file->role != TABLE_LATENCIES ||
		    (file->pmu && event->pmu && !text_equal(file->pmu, event->pmu)))
			continue;
		if ((figures = json_object_get(json_object_get(file->root, "Data"), event->name)))
			return latency_read(figures, "MIN", "MEAN", "MAX");
	}
	return latency_read(event->own, "RetirementLatencyMin", "RetirementLatencyMean",
			    "RetirementLatencyMax");
}

void tables_free(struct tables *tables)
{
	vector_each(file, &tables->files.list) {
		output_free(&file->text);
		json_decref(file->root);
	}
	vector_free(&tables->files.list);
	vector_free(&tables->events.list);
	vector_free(&tables->metrics.list);
	arena_free(&tables->files.arena);
	*tables = (struct tables){ 0 };
}
