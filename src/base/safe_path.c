#include "base/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/text.h"

enum { MAX_LINKS = 40 };

struct path_walk {
	struct safe_path *found;
	const char *typed;
	bool to_file_name;
	int links;
};

static struct error *path_walk(struct path_walk *walk, const char *path, bool to_end);

static struct error *walk_failed(const struct path_walk *walk, int number)
{
	return error_system(number, "cannot create '%s'", walk->typed);
}

/* Gives false, with errno set, if it cannot. */
static bool folder_enter(struct safe_path *found, const char *name, int flags)
{
	int folder = openat(found->folder < 0 ? AT_FDCWD : found->folder, name,
			    O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (folder < 0)
		return false;
	cleanup_close(&found->folder);
	found->folder = folder;
	return true;
}

/* In a user namespace, root's links belong to whoever appears to own the root folder. */
static bool is_trusted(uid_t owner)
{
	struct stat root;

	return owner == 0 || owner == geteuid() || (stat("/", &root) == 0 && owner == root.st_uid);
}

/* Nobody can plant a link in /proc, and its links cannot be spelled out, except those to files. */
static bool proc_link_follow(const struct path_walk *walk, const char *name, bool is_end)
{
	struct safe_path *found = walk->found;
	struct statfs system;
	struct stat status;

	if (fstatfs(found->folder, &system) != 0 || system.f_type != PROC_SUPER_MAGIC)
		return false;
	if (!is_end)
		return folder_enter(found, name, 0);
	if (fstatat(found->folder, name, &status, 0) != 0 ||
	    (walk->to_file_name && S_ISREG(status.st_mode) && status.st_nlink))
		return false;
	found->type = status.st_mode & S_IFMT;
	found->is_proc_link = true;
	return true;
}

/* Closes the link's fd, so that a chain of links needs no more than one does. */
static struct error *link_follow(struct path_walk *walk, int *link, bool is_end)
{
	struct safe_path *found = walk->found;
	AUTO_FREE char *target = calloc(1, PATH_MAX);

	TRY_ALLOCATE(target);
	if (++walk->links > MAX_LINKS)
		return walk_failed(walk, ELOOP);
	if (readlinkat(*link, "", target, PATH_MAX - 1) < 0)
		return walk_failed(walk, errno);
	cleanup_close(link);
	if (is_end) {
		AUTO_FREE char *old = found->path;
		int kept = *target == '/' ? 0 : text_folder_length(old);

		TRY_ALLOCATE(found->path = text_format("%.*s%s", kept, old, target));
	}
	return path_walk(walk, target, is_end);
}

static struct error *name_walk(struct path_walk *walk, const char *name, bool is_end)
{
	struct safe_path *found = walk->found;
	struct stat status;

	if (!is_end && folder_enter(found, name, O_NOFOLLOW))
		return NULL;
	AUTO_CLOSE int entry = openat(found->folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (entry < 0 || fstat(entry, &status) != 0)
		return is_end && errno == ENOENT ? NULL : walk_failed(walk, errno);
	if (!S_ISLNK(status.st_mode)) {
		found->type = status.st_mode & S_IFMT;
		return is_end ? NULL : walk_failed(walk, ENOTDIR);
	}
	if (!is_trusted(status.st_uid))
		return error_new(ERROR_PERMISSION,
				 "will not write to '%s' through '%s': it is a symbolic link that "
				 "belongs to another user",
				 walk->typed, name);
	return proc_link_follow(walk, name, is_end) ? NULL : link_follow(walk, &entry, is_end);
}

/* With `to_end`, the last name is the entry; without, it is one more folder. */
static struct error *path_walk(struct path_walk *walk, const char *path, bool to_end)
{
	if (!folder_enter(walk->found, *path == '/' ? "/" : ".", 0))
		return walk_failed(walk, errno);
	for (const char *rest = path; *(rest += strspn(rest, "/"));) {
		AUTO_FREE char *name = strndup(rest, strcspn(rest, "/"));

		TRY_ALLOCATE(name);
		rest += strlen(name);
		TRY(name_walk(walk, name, to_end && !*rest));
	}
	return to_end && !*text_base_name(path) ? walk_failed(walk, *path ? EISDIR : ENOENT) : NULL;
}

struct error *safe_path_find(struct safe_path *found, const char *path, bool to_file_name)
{
	*found = (struct safe_path){ .folder = -1, .path = strdup(path) };
	TRY_ALLOCATE(found->path);
	return path_walk(&(struct path_walk){ found, path, to_file_name }, path, true);
}

void safe_path_free(struct safe_path *found)
{
	cleanup_close(&found->folder);
	free(TAKE(found->path));
}

bool paths_collide(const char *a, const char *b)
{
	CLEANUP(safe_path_free) struct safe_path first = { -1 }, second = { -1 };
	struct stat one, other;

	if (stat(a, &one) == 0)
		return S_ISREG(one.st_mode) && stat(b, &other) == 0 && same_inode(&one, &other);
	return !error_discard(safe_path_find(&first, a, true)) &&
	       !error_discard(safe_path_find(&second, b, true)) &&
	       text_equal(text_base_name(first.path), text_base_name(second.path)) &&
	       fstat(first.folder, &one) == 0 && fstat(second.folder, &other) == 0 &&
	       same_inode(&one, &other);
}
