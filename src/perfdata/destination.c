#include "perfdata/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

enum { MOST_LINKS = 40 };

static struct error *destination_refused(const struct destination *destination, int number)
{
	return error_hint(error_system(number, "cannot create %s", destination->name),
			  "choose another place with -o");
}

/* A new string: `name` in the folder that `path` is in, unless it is absolute. */
static char *path_beside(const char *path, const char *name)
{
	int folder = name[0] == '/' ? 0 : (int)(text_base_name(path) - path);

	return text_format("%.*s%s", folder, path, name);
}

/* Leaves in `path` what the links lead to, provided that each is this user's or root's. */
static struct error *destination_follow_links(struct destination *destination)
{
	struct stat status;
	char target[PATH_MAX];

	for (int links = 0; lstat(destination->path, &status) == 0 && S_ISLNK(status.st_mode);
	     links++) {
		if (status.st_uid != 0 && status.st_uid != geteuid())
			return error_hint(error_new(ERROR_PERMISSION,
						    "will not write through '%s': it is a symbolic "
						    "link that belongs to another user",
						    destination->path),
					  "remove it, or choose another place with -o");
		ssize_t length = readlink(destination->path, target, sizeof(target) - 1);
		if (length < 0 || links == MOST_LINKS)
			return destination_refused(destination, length < 0 ? errno : ELOOP);
		target[length] = '\0';
		AUTO_FREE char *link = destination->path;
		TRY_ALLOCATE(destination->path = path_beside(link, target));
	}
	return NULL;
}

static struct error *destination_open_stream(struct destination *destination, int descriptor)
{
	struct stat status;

	destination->descriptor = descriptor;
	if (descriptor < 0 || fstat(descriptor, &status) != 0)
		return destination_refused(destination, errno);
	if (isatty(descriptor))
		return error_hint(
			error_new(ERROR_FAILED, "will not write a recording to a terminal"),
			"name a file with -o, or send the output to a file or a pipe");
	return NULL;
}

/*
 * A file is only ever created under a new name and then renamed, which follows no link, whatever
 * is put at the path meanwhile.
 */
struct error *destination_open(struct destination *destination, const char *path)
{
	bool is_output = text_equal(path, "-");
	struct stat status;

	TRY_ALLOCATE(destination->name =
			     is_output ? strdup("standard output") : text_format("'%s'", path));
	if (is_output)
		return destination_open_stream(destination,
					       fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
	TRY_ALLOCATE(destination->path = strdup(path));
	TRY(destination_follow_links(destination));
	bool exists = stat(path, &status) == 0;
	if (!exists && (errno != ENOENT || !*path))
		return destination_refused(destination, errno);
	if (exists && !S_ISREG(status.st_mode)) {
		/* The links of /proc lead to a pipe that has no path. */
		bool has_path = access(destination->path, F_OK) == 0;
		AUTO_FREE char *end = TAKE(destination->path);
		int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | (has_path ? O_NOFOLLOW : 0);

		return destination_open_stream(destination, open(has_path ? end : path, flags));
	}
	AUTO_FREE char *draft = path_beside(destination->path, ".tacho-XXXXXX");
	TRY_ALLOCATE(draft);
	destination->descriptor = mkostemp(draft, O_CLOEXEC);
	if (destination->descriptor < 0)
		return destination_refused(destination, errno);
	destination->draft = TAKE(draft);
	return NULL;
}

struct error *destination_publish(struct destination *destination, bool keep_previous)
{
	struct stat status;

	if (!destination->draft)
		return NULL;
	if (keep_previous && lstat(destination->path, &status) == 0 && status.st_size) {
		AUTO_FREE char *old = text_format("%s.old", destination->path);

		TRY_ALLOCATE(old);
		if (rename(destination->path, old) != 0)
			return error_hint(error_system(errno, "cannot move %s to '%s'",
						       destination->name, old),
					  "choose another place with -o");
	}
	if (rename(destination->draft, destination->path) != 0)
		return destination_refused(destination, errno);
	free(TAKE(destination->draft));
	return NULL;
}

struct error *destination_failure(const struct destination *destination, int number)
{
	struct error *error = error_system(number, "cannot write %s", destination->name);

	if (number != ENOSPC && number != EDQUOT && number != EFBIG)
		return error;
	return error_hint(error, "%sfree some space, or choose another place with -o",
			  destination->draft ? "" : "what was written can be read; ");
}

void destination_close(struct destination *destination)
{
	if (destination->draft)
		unlink(destination->draft);
	cleanup_close(&destination->descriptor);
	free(destination->name);
	free(destination->path);
	free(destination->draft);
}
