#include "kernel/cpu_limit.h"

#include "base/file.h"

static uint32_t limit_of(const struct cgroup_hierarchy *hierarchy, const char *path)
{
	const char *root = hierarchy->root;
	int64_t quota = 0, period = 0;
	char text[64], *rest;

	if (hierarchy->is_first_version) {
		if (file_read_integer(&quota, "%s%s/cpu.cfs_quota_us", root, path) && quota > 0)
			file_read_integer(&period, "%s%s/cpu.cfs_period_us", root, path);
	} else if (file_read_line(text, sizeof(text), "%s%s/cpu.max", root, path)) {
		quota = strtoll(text, &rest, 10);
		period = strtoll(rest, NULL, 10);
	}
	return quota > 0 && period > 0 ? (uint32_t)MIN(1000 * quota / period, INT32_MAX) : 0;
}

static uint64_t throttles_of(const struct cgroup_hierarchy *hierarchy, const char *path)
{
	static const char label[] = "nr_throttled ";
	char text[1024];
	const char *line =
		file_read_line(text, sizeof(text), "%s%s/cpu.stat", hierarchy->root, path) ?
			strstr(text, label) :
			NULL;

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

struct cpu_limit cpu_limit_read(const struct cgroup_hierarchy *hierarchy, int pid)
{
	struct cpu_limit found = { 0 };
	char text[2 * PATH_MAX];

	if (!*hierarchy->root || !file_read_line(text, sizeof(text), "/proc/%d/cgroup", pid))
		return found;
	for (char *path = cgroup_path_find(text, CPU_CONTROLLER); path;) {
		uint32_t limit = limit_of(hierarchy, path);
		char *slash = strrchr(path, '/');

		if (limit) {
			found.limit = MIN(found.limit ?: limit, limit);
			found.throttles += throttles_of(hierarchy, path);
		}
		if (!slash)
			break;
		*slash = '\0';
	}
	return found;
}
