#include "event/table_map.h"

#include <fcntl.h>

#include "base/text.h"
#include "event/json_file.h"
#include "kernel/cpuid.h"
#include "kernel/sysfs.h"

enum column { COLUMN_ID, COLUMN_VERSION, COLUMN_FILE, COLUMN_TYPE, COLUMN_CORE = 6, COLUMNS };

struct choice {
	struct table_files *files;
	const char *folder; /* the one that holds mapfile.csv */
	const char *pmu;
};

/* A checkout may be partial, so a file that is absent is left out. */
static struct error *file_add(struct table_files *files, const char *path, enum table_role role,
			      const char *pmu)
{
	TRY_ALLOCATE(path);
	if (access(path, F_OK) != 0)
		return NULL;
	return vector_push(&files->list, (struct table_file){ path, role, pmu });
}

static struct error *folder_add(const struct choice *choice, const char *name, enum table_role role)
{
	AUTO_FOLDER_NAMES struct folder_names folder = { 0 };
	AUTO_FREE char *path = text_format("%s/%s", choice->folder, name);

	TRY_ALLOCATE(path);
	TRY(folder_names_read(&folder, AT_FDCWD, path));
	vector_each(file, &folder.names) {
		if (!text_ends_with(*file, ".json"))
			continue;
		TRY(file_add(choice->files,
			     arena_format(&choice->files->arena, "%s/%s", path, *file),
			     text_ends_with(*file, "metricgroups.json") ? TABLE_GROUPS : role,
			     choice->pmu));
	}
	return NULL;
}

static const char *core_pmu(const char *role)
{
	static const char *const pmus[][2] = {
		{ "Core", "cpu_core" },
		{ "Atom", "cpu_atom" },
		{ "LowPower_Atom", "cpu_lowpower" },
	};

	for (size_t i = 0; i < COUNT_OF(pmus); i++) {
		if (text_equal(role, pmus[i][0]))
			return pmus[i][1];
	}
	return NULL;
}

static struct error *perfmon_row_add(const struct choice *choice, const char *const row[COLUMNS])
{
	const char *type = row[COLUMN_TYPE], *pmu = core_pmu(row[COLUMN_CORE]);
	struct arena *arena = &choice->files->arena;
	const char *path = arena_format(arena, "%s/%s", choice->folder,
					row[COLUMN_FILE] + (row[COLUMN_FILE][0] == '/'));

	TRY_ALLOCATE(path);
	if (text_equal(type, "core") || text_equal(type, "hybridcore") ||
	    text_after(type, "uncore"))
		return file_add(choice->files, path, TABLE_PERFMON_EVENTS, pmu);
	if (text_equal(type, "retire latency"))
		return file_add(choice->files, path, TABLE_LATENCIES, pmu);
	if (!text_equal(type, "metrics"))
		return NULL;

	/* The row names metrics in Intel's own language; those in perf's lie in a folder beside. */
	const char *name = text_base_name(path);

	return file_add(choice->files,
			arena_format(arena, "%.*sperf/%.*s_perf.json", (int)(name - path), path,
				     (int)(strlen(name) - strlen(".json")), name),
			TABLE_PERFMON_METRICS, pmu);
}

static struct error *rows_add(const struct choice *choice, char *text, const char *cpuid)
{
	for (char *line; (line = strsep(&text, "\r\n"));) {
		const char *row[COLUMNS];

		for (size_t i = 0; i < COLUMNS; i++)
			row[i] = line ? strsep(&line, ",") : "";
		if (row[COLUMN_ID][0] == '#' || !row[COLUMN_FILE][0] ||
		    !cpuid_matches(cpuid, row[COLUMN_ID]))
			continue;
		/* Linux's rows name a folder, and the first that fits is the only one. */
		if (!text_ends_with(row[COLUMN_FILE], ".json")) {
			TRY(folder_add(choice, row[COLUMN_FILE], TABLE_LINUX));
			return folder_add(choice, ".", TABLE_STANDARD);
		}
		TRY(perfmon_row_add(choice, row));
	}
	return NULL;
}

struct error *table_map_choose(struct table_files *files, const char *folder, const char *cpuid,
			       const char *pmu)
{
	/* Any folder on the way down from a Linux checkout to the architecture's will do. */
	static const char *const ways[] = { "", "/arch", "/pmu-events/arch",
					    "/tools/perf/pmu-events/arch" };
	const char *architecture = text_after(cpuid, "0x") ? "/arm64" : "/x86";

	for (size_t i = 0; i <= COUNT_OF(ways); i++) {
		AUTO_OUTPUT struct output text = { 0 };
		AUTO_FREE char *base =
			i ? text_format("%s%s%s", folder, ways[i - 1], architecture) :
			    strdup(folder);
		AUTO_FREE char *map = base ? text_format("%s/mapfile.csv", base) : NULL;

		TRY_ALLOCATE(map);
		if (access(map, F_OK) != 0)
			continue;
		TRY(json_file_decode(map, &text));
		output_char(&text, '\0');
		TRY(output_flush(&text));
		return rows_add(&(struct choice){ files, base, pmu }, text.data, cpuid);
	}
	return error_hint(error_new(ERROR_FAILED, "there is no mapfile.csv in '%s'", folder),
			  "event tables are a checkout of github.com/intel/perfmon, "
			  "or Linux's folder tools/perf/pmu-events/arch");
}
