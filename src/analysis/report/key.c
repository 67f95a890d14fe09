#include "analysis/report/key.h"

#include <strings.h>

#include "base/text.h"

/* An abbreviation means the first key that begins with it, so the common ones come first. */
static const struct key *const key_tables[] = { task_keys,    code_keys,   sample_keys,
						measure_keys, branch_keys, memory_keys };

static const struct alias {
	const char *name, *as_key, *as_field;
} aliases[] = {
	{ "ins_lat", "ins_lat", "weight2" },	     { "retire_lat", "retire_lat", "weight3" },
	{ "p_stage_cyc", "p_stage_cyc", "weight3" }, { "sym_from", "symbol_from", "symbol_from" },
	{ "sym_to", "symbol_to", "symbol_to" },	     { "samples", "sample", "sample" },
};

/* perf's keys that tacho lacks, and why. */
static const struct absent_key {
	const char *names, *reason;
} absent_keys[] = {
	{ ",latency,latency_children,parallelism,", "--wall shows where the elapsed time went" },
	{ ",type,typeoff,typecln,", "tacho does not decode the types of data; try symbol_daddr" },
	{ ",trace_fields,",
	  "the key 'trace' shows all of a tracepoint's fields, and each is a key of its own" },
	{ ",cgroup_id,", "the key 'cgroup' shows its path" },
	{ ",dso_size,simd,ipc_null,ipc_lbr,op,cache,memory,dtlb,callchain_branch_predicted,"
	  "callchain_branch_abort,callchain_branch_cycles,",
	  "'tacho report --help' lists the keys" },
};

static const char *alias_resolve(const char *name, bool as_field)
{
	for (size_t i = 0; i < COUNT_OF(aliases); i++) {
		if (strcasecmp(name, aliases[i].name) == 0)
			return as_field ? aliases[i].as_field : aliases[i].as_key;
	}
	return name;
}

static const struct key *key_search(const char *name, size_t length, struct nearest *nearest)
{
	for (size_t i = 0; i < COUNT_OF(key_tables); i++) {
		for (const struct key *key = key_tables[i]; key->name; key++) {
			if (strncasecmp(name, key->name, length) == 0)
				return key;
			nearest_offer(nearest, key->name);
		}
	}
	return NULL;
}

static struct error *key_check_absent(const char *name)
{
	AUTO_FREE char *entry = text_format(",%s,", name);

	TRY_ALLOCATE(entry);
	for (size_t i = 0; i < COUNT_OF(absent_keys); i++) {
		if (strstr(absent_keys[i].names, entry))
			return error_hint(
				error_new(ERROR_USAGE, "the key '%s' is not supported", name), "%s",
				absent_keys[i].reason);
	}
	return NULL;
}

struct error *key_find(const char *name, bool as_field, const struct key **key)
{
	struct nearest nearest = { .typed = name };

	TRY(key_check_absent(name));
	name = alias_resolve(name, as_field);
	*key = key_search(name, strlen(name) + 1, &nearest);
	if (!*key)
		*key = key_search(name, strlen(name), &nearest);
	if (*key)
		return NULL;
	struct error *error =
		error_new(ERROR_USAGE, "unknown %s '%s'", as_field ? "field" : "sort key", name);
	return nearest.best ? error_hint(error, "did you mean '%s'?", nearest.best) : error;
}
