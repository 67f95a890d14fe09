#include "kernel/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <regex.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

#define PERF_CONTROLLER "perf_event"

void cgroup_hierarchy_find(struct cgroup_hierarchy *hierarchy, const char *controller)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent mount;
	char line[2 * PATH_MAX];

	*hierarchy = (struct cgroup_hierarchy){ 0 };
	if (!mounts)
		return;
	while (!hierarchy->is_first_version && getmntent_r(mounts, &mount, line, sizeof(line))) {
		hierarchy->is_first_version =
			text_equal(mount.mnt_type, "cgroup") && hasmntopt(&mount, controller);
		if (hierarchy->is_first_version ||
		    (!*hierarchy->root && text_equal(mount.mnt_type, "cgroup2")))
			snprintf(hierarchy->root, sizeof(hierarchy->root), "%s", mount.mnt_dir);
	}
	endmntent(mounts);
}

/* Each line is ID:CONTROLLERS:PATH, and version 2 lists no controllers. */
char *cgroup_path_find(char *text, const char *controller)
{
	char *unified = NULL;

	for (char *line; (line = strsep(&text, "\n"));) {
		strsep(&line, ":");
		char *controllers = strsep(&line, ":");

		for (const char *name; line && (name = strsep(&controllers, ","));) {
			if (text_equal(name, controller))
				return line;
			unified = *name ? unified : line;
		}
	}
	return unified;
}

struct error *cgroup_root(struct arena *arena, const char **root)
{
	struct cgroup_hierarchy hierarchy;

	cgroup_hierarchy_find(&hierarchy, PERF_CONTROLLER);
	if (!*hierarchy.root)
		return error_hint(error_new(ERROR_UNSUPPORTED, "no cgroup file system is mounted"),
				  "run: sudo mount -t cgroup2 none /sys/fs/cgroup");
	TRY_ALLOCATE(*root = arena_text(arena, hierarchy.root));
	return NULL;
}

static bool is_folder(int base, const char *path)
{
	struct stat status;

	return fstatat(base, path, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode);
}

static struct error *add_name(struct folder_names *list, const char *parent, const char *name)
{
	const char *path = arena_format(&list->arena, "%s%s%s", parent, *parent ? "/" : "", name);

	TRY_ALLOCATE(path);
	return vector_push(&list->names, path);
}

/* The list is its own queue. The root is "". */
static struct error *list_tree(int root, struct folder_names *tree)
{
	TRY(vector_push(&tree->names, ""));
	for (size_t i = 0; i < tree->names.count; i++) {
		AUTO_FOLDER_NAMES struct folder_names entries = { 0 };
		const char *parent = tree->names.items[i];
		AUTO_CLOSE int folder = openat(root, i ? parent : ".", O_PATH | O_CLOEXEC);

		if (folder < 0 || error_discard(folder_names_read(&entries, folder, ".")))
			continue;
		vector_each(name, &entries.names) {
			if (is_folder(folder, *name))
				TRY(add_name(tree, parent, *name));
		}
	}
	return NULL;
}

static struct error *add_matches(int root, const regex_t *expression, struct folder_names *matches)
{
	AUTO_FOLDER_NAMES struct folder_names tree = { 0 };

	TRY(list_tree(root, &tree));
	vector_each(name, &tree.names) {
		regmatch_t match;

		if (regexec(expression, *name, 1, &match, 0) == 0 && match.rm_so == 0)
			TRY(add_name(matches, "", **name ? *name : "/"));
	}
	return NULL;
}

struct error *cgroup_match(const char *root, const char *pattern, struct folder_names *matches)
{
	AUTO_CLOSE int folder = open(root, O_PATH | O_CLOEXEC);
	const char *relative = pattern + strspn(pattern, "/");
	size_t before = matches->names.count;
	regex_t expression;

	if (folder < 0)
		return error_system(errno, "cannot open '%s'", root);
	if (!*relative || is_folder(folder, relative))
		return add_name(matches, "", *pattern ? pattern : "/");
	if (strpbrk(relative, "^$.*+?[{(|") && regcomp(&expression, relative, REG_EXTENDED) == 0) {
		struct error *error = add_matches(folder, &expression, matches);

		regfree(&expression);
		TRY(error);
	}
	if (matches->names.count > before)
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "there is no cgroup '%s'", pattern),
			  "a cgroup's name is its folder's path below %s", root);
}

void cgroup_of_thread(int pid, int tid, struct output *path)
{
	enum { MAX_FILE = 1 << 20 };
	AUTO_OUTPUT struct output file = { 0 };
	char name[64];

	snprintf(name, sizeof(name), "/proc/%d/task/%d/cgroup", pid, tid);
	if (!error_discard(file_read(name, MAX_FILE, &file)) && *output_string(&file))
		output_text(path, cgroup_path_find(file.data, PERF_CONTROLLER) ?: "");
}

struct bytes cgroup_container(const char *path)
{
	enum { ID_LENGTH = 64 };
	struct bytes found = { 0 };

	for (const char *at = path; *at;) {
		const char *name = text_after(at, "/lxc.payload.");
		size_t digits = strspn(at, "0123456789abcdef");

		if (name)
			found = (struct bytes){ (const uint8_t *)name, strcspn(name, "/") };
		else if (digits == ID_LENGTH)
			found = (struct bytes){ (const uint8_t *)at, digits };
		at += MAX(digits, 1);
	}
	return found;
}
