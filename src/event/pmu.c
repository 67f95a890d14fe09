#include "event/pmu.h"

#include <errno.h>
#include <fnmatch.h>
#include <strings.h>

#include "base/text.h"

#define LINE_SIZE 4096

struct error *pmu_set_list(struct pmu_set *set)
{
	if (set->listed)
		return NULL;
	folder_names_free(&set->folder);
	TRY(sysfs_list(&set->folder, SYSFS_PMUS));
	TRY(vector_extend(&set->all, set->folder.names.count));
	for (size_t i = 0; i < set->all.count; i++)
		set->all.items[i].name = set->folder.names.items[i];
	set->listed = true;
	return NULL;
}

static bool pmu_is_core(const struct pmu *pmu)
{
	return text_equal(pmu->name, "cpu") || sysfs_exists(SYSFS_PMUS "/%s/cpus", pmu->name);
}

enum trace_kind pmu_trace_kind(const char *name)
{
	if (text_equal(name, "intel_pt"))
		return TRACE_INTEL_PT;
	if (text_after(name, "arm_spe"))
		return TRACE_ARM_SPE;
	return text_equal(name, "intel_bts") || text_equal(name, "cs_etm") ||
			       text_after(name, "hisi_ptt") || text_equal(name, "vpa_dtl") ?
		       TRACE_OTHER :
		       TRACE_NONE;
}

struct error *pmu_load(struct pmu *pmu)
{
	int64_t type;

	if (pmu->loaded)
		return NULL;
	if (!sysfs_read_integer(&type, SYSFS_PMUS "/%s/type", pmu->name) || type < 0 ||
	    type >= EVENT_TYPE_TOOL)
		return error_new(ERROR_FAILED,
				 "%s/" SYSFS_PMUS "/%s/type does not hold a PMU's type",
				 sysfs_root(), pmu->name);
	pmu->type = (uint32_t)type;
	/* Arm SPE follows tasks. Its cpumask names the cores that have it. */
	if (pmu_is_core(pmu))
		pmu->kind = PMU_CORE;
	else if (pmu_trace_kind(pmu->name) != TRACE_ARM_SPE &&
		 sysfs_exists(SYSFS_PMUS "/%s/cpumask", pmu->name))
		pmu->kind = PMU_UNCORE;
	TRY(sysfs_read_numbers(&pmu->cpus, SYSFS_PMUS "/%s/%s", pmu->name,
			       pmu->kind == PMU_CORE ? "cpus" : "cpumask"));
	pmu->loaded = true;
	return NULL;
}

struct error *pmu_set_find(struct pmu_set *set, const char *name, struct pmu **found)
{
	*found = NULL;
	TRY(pmu_set_list(set));
	vector_each(pmu, &set->all) {
		if (text_equal(pmu->name, name))
			return pmu_load(*found = pmu);
	}
	return NULL;
}

struct error *pmu_set_find_type(struct pmu_set *set, uint32_t type, struct pmu **found)
{
	*found = NULL;
	TRY(pmu_set_list(set));
	vector_each(pmu, &set->all) {
		TRY(pmu_load(pmu));
		if (pmu->type == type)
			*found = pmu;
	}
	return NULL;
}

struct error *pmu_set_find_cores(struct pmu_set *set)
{
	struct pmu *only;

	if (set->cores_found)
		return NULL;
	set->cores.count = 0;
	/*
	 * If a PMU is called "cpu", it is the only core PMU, and hundreds of others need not be
	 * read.
	 */
	TRY(pmu_set_find(set, "cpu", &only));
	vector_each(pmu, &set->all) {
		if (only ? pmu != only : !pmu_is_core(pmu))
			continue;
		TRY(pmu_load(pmu));
		if (only || pmu->cpus.numbers.count)
			TRY(vector_push(&set->cores, pmu));
	}
	set->cores_found = true;
	return NULL;
}

void pmu_set_free(struct pmu_set *set)
{
	vector_each(pmu, &set->all) {
		number_set_free(&pmu->cpus);
		folder_names_free(&pmu->events);
	}
	vector_free(&set->all);
	vector_free(&set->cores);
	folder_names_free(&set->folder);
}

/* Instances are numbered in decimal, or named by an address of three hex digits or more. */
static bool is_instance(const char *text)
{
	size_t length = strlen(text);

	return length && (strspn(text, "0123456789") == length ||
			  (length >= 3 && strspn(text, "0123456789abcdef") == length));
}

size_t pmu_family_length(const char *name)
{
	const char *last = strrchr(name, '_');

	return last && is_instance(last + 1) ? (size_t)(last - name) : strlen(name);
}

static const char *without_uncore(const char *name)
{
	const char *rest = text_after(name, "uncore_");

	return rest ? rest : name;
}

bool pmu_name_matches(const char *name, const char *pattern)
{
	if (strpbrk(pattern, "*?["))
		return fnmatch(pattern, name, 0) == 0 ||
		       fnmatch(pattern, without_uncore(name), 0) == 0;

	const char *rest = text_after(without_uncore(name), without_uncore(pattern));

	if (!rest || !*rest)
		return rest != NULL;
	/* "imc_1" is not a way to say "imc_10". */
	if (*rest != '_' && pmu_family_length(pattern) < strlen(pattern))
		return false;
	return is_instance(rest + (*rest == '_'));
}

bool pmu_matches(struct pmu *pmu, const char *pattern)
{
	if (pmu_name_matches(pmu->name, pattern))
		return true;
	if (!pmu->alias_read &&
	    !sysfs_read_line(pmu->alias, sizeof(pmu->alias), SYSFS_PMUS "/%s/alias", pmu->name))
		pmu->alias[0] = '\0';
	pmu->alias_read = true;
	return pmu->alias[0] && pmu_name_matches(pmu->alias, pattern);
}

bool pmu_field_whole(const char *name, struct pmu_field *field)
{
	const char *number = text_after(name, "config");

	if (!number || (*number && (*number < '1' || *number > '4' || number[1])))
		return false;
	*field = (struct pmu_field){ *number ? (unsigned int)(*number - '0') : 0, UINT64_MAX };
	return true;
}

/* From a line such as "config1:0-7,32-35". */
static bool field_parse(char *line, struct pmu_field *field)
{
	AUTO_NUMBER_SET struct number_set bits = { 0 };
	const char *config = strsep(&line, ":");

	if (!line || !pmu_field_whole(config, field) ||
	    error_discard(number_set_parse(&bits, line)))
		return false;
	field->mask = 0;
	vector_each(bit, &bits.numbers) {
		if (*bit >= 64)
			return false;
		field->mask |= 1ULL << *bit;
	}
	return field->mask != 0;
}

struct error *pmu_find_field(const struct pmu *pmu, const char *name, struct pmu_field *field)
{
	char line[LINE_SIZE];

	*field = (struct pmu_field){ 0 };
	if (strchr(name, '/') ||
	    !sysfs_read_line(line, sizeof(line), SYSFS_PMUS "/%s/format/%s", pmu->name, name))
		pmu_field_whole(name, field);
	else if (!field_parse(line, field))
		return error_new(ERROR_FAILED,
				 "%s/" SYSFS_PMUS "/%s/format/%s is not a list of bits",
				 sysfs_root(), pmu->name, name);
	return NULL;
}

struct error *pmu_list_fields(const struct pmu *pmu, struct folder_names *names)
{
	return sysfs_list(names, SYSFS_PMUS "/%s/format", pmu->name);
}

uint64_t pmu_field_maximum(struct pmu_field field)
{
	return UINT64_MAX >> (64 - __builtin_popcountll(field.mask));
}

void pmu_field_store(struct pmu_field field, uint64_t value, struct event_attr *attr)
{
	uint64_t *const configs[] = { &attr->config, &attr->config1, &attr->config2, &attr->config3,
				      &attr->config4 };

	for (uint64_t mask = field.mask; mask; mask &= mask - 1, value >>= 1) {
		if (value & 1)
			*configs[field.config] |= mask & -mask;
	}
}

static bool is_attribute(const char *file)
{
	return text_ends_with(file, ".scale") || text_ends_with(file, ".unit") ||
	       text_ends_with(file, ".per-pkg") || text_ends_with(file, ".snapshot");
}

struct error *pmu_list_events(struct pmu *pmu)
{
	size_t kept = 0;

	if (pmu->events_listed)
		return NULL;
	folder_names_free(&pmu->events);
	TRY(sysfs_list(&pmu->events, SYSFS_PMUS "/%s/events", pmu->name));
	vector_each(file, &pmu->events.names) {
		if (!is_attribute(*file))
			pmu->events.names.items[kept++] = *file;
	}
	pmu->events.names.count = kept;
	pmu->events_listed = true;
	return NULL;
}

static bool event_file_read(char line[static LINE_SIZE], const struct pmu *pmu, const char *name,
			    const char *suffix)
{
	return sysfs_read_line(line, LINE_SIZE, SYSFS_PMUS "/%s/events/%s%s", pmu->name, name,
			       suffix);
}

static struct error *event_read(const struct pmu *pmu, const char *name, struct arena *arena,
				struct event_alias *event)
{
	char line[LINE_SIZE];

	*event = (struct event_alias){ .name = name, .scale = 1, .unit = "" };
	if (!event_file_read(line, pmu, name, ""))
		return error_system(errno, "cannot read the event %s of %s", name, pmu->name);
	TRY_ALLOCATE(event->terms = arena_text(arena, line));
	if (event_file_read(line, pmu, name, ".scale") && !text_to_double(line, &event->scale))
		return error_new(ERROR_FAILED, "the scale of %s/%s/ in sysfs is not a number",
				 pmu->name, name);
	if (event_file_read(line, pmu, name, ".unit"))
		TRY_ALLOCATE(event->unit = arena_text(arena, line));
	event->per_package = event_file_read(line, pmu, name, ".per-pkg") && !text_equal(line, "0");
	event->snapshot = event_file_read(line, pmu, name, ".snapshot") && !text_equal(line, "0");
	return NULL;
}

struct error *pmu_find_event(struct pmu *pmu, const char *name, struct arena *arena,
			     struct event_alias *event)
{
	*event = (struct event_alias){ 0 };
	TRY(pmu_list_events(pmu));
	vector_each(file, &pmu->events.names) {
		if (strcasecmp(*file, name) == 0)
			return event_read(pmu, *file, arena, event);
	}
	return NULL;
}
