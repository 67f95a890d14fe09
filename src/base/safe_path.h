/*
 * Where a path leads, found one name at a time through fds. A symbolic link is judged and read
 * through one fd, so nobody can swap it meanwhile, and another user's is refused.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

struct safe_path {
	int folder; /* an O_PATH fd, or -1 */
	char *path; /* as the last links spell it; its base name is the entry in `folder` */
	mode_t type; /* S_IFREG or the like; 0 if there is no such entry */
	bool is_proc_link; /* the entry is a link of /proc, such as /proc/self/fd/1 */
};

/*
 * With `to_file_name`, a link of /proc to a regular file is followed to that file's name, if it has
 * one. `found` must be freed even if this fails.
 */
MUST_CHECK struct error *safe_path_find(struct safe_path *found, const char *path,
					bool to_file_name);
void safe_path_free(struct safe_path *found);

/* Whether both paths lead to one regular file, or would once it is created. */
bool paths_collide(const char *a, const char *b);

static inline bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
