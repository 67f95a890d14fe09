/* Cgroups. Unless a controller is named, they are of the hierarchy that perf events follow. */
#pragma once

#include <limits.h>

#include "base/output.h"
#include "kernel/sysfs.h"

/* The hierarchy of version 1 that has a controller, or else that of version 2. */
struct cgroup_hierarchy {
	char root[PATH_MAX]; /* empty if none is mounted */
	bool is_first_version;
};

void cgroup_hierarchy_find(struct cgroup_hierarchy *hierarchy, const char *controller);
/* The path there, within `text`, which is a task's file "cgroup" and is changed. NULL if none. */
char *cgroup_path_find(char *text, const char *controller);

/* Where it is mounted, in the arena. */
MUST_CHECK struct error *cgroup_root(struct arena *arena, const char **root);

/*
 * Adds the cgroup of that name, or else those whose names the regular expression matches from their
 * start. Names are relative to the root, whose own is "/". It is an error if there is none.
 */
MUST_CHECK struct error *cgroup_match(const char *root, const char *pattern,
				      struct folder_names *matches);

/* Appends the path of the cgroup that the thread is in now; nothing if the thread has gone. */
void cgroup_of_thread(int pid, int tid, struct output *path);
/*
 * The part of a cgroup's path that names the innermost container: the id that Docker, containerd,
 * CRI-O and Podman put there, or LXC's name. None if it is in no container.
 */
struct bytes cgroup_container(const char *path);
