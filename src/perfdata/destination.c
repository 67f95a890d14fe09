#include "perfdata/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"

enum { MOST_LINKS = 40, READER_CHECK_MS = 10, READER_PATIENCE_MS = 2000 };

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

/* In a user namespace, root's links belong to whoever appears to own the root folder. */
static bool is_trusted(uid_t owner)
{
	struct stat root;

	return owner == 0 || owner == geteuid() || (stat("/", &root) == 0 && owner == root.st_uid);
}

/* Gives in `target` a new string for where `link` leads, or NULL if it is not a symbolic link. */
static struct error *link_read(const struct destination *destination, const char *link,
			       char **target)
{
	struct stat status;
	char text[PATH_MAX];

	*target = NULL;
	if (lstat(link, &status) != 0 || !S_ISLNK(status.st_mode))
		return NULL;
	if (!is_trusted(status.st_uid))
		return error_hint(error_new(ERROR_PERMISSION,
					    "will not write through '%s': it is a symbolic link "
					    "that belongs to another user",
					    link),
				  "remove it, or choose another place with -o");
	ssize_t length = readlink(link, text, sizeof(text) - 1);
	if (length < 0)
		return destination_refused(destination, errno);
	text[length] = '\0';
	TRY_ALLOCATE(*target = path_beside(link, text));
	return NULL;
}

/*
 * Looks at each link that the path goes through, as a folder or as its end, and leaves in `path`
 * what the last ones lead to. A folder's name is kept: the links of /proc cannot be spelled out.
 */
static struct error *links_follow(const struct destination *destination, char **path, int *links)
{
	for (size_t end = 0; (*path)[end];) {
		end += 1 + strcspn(*path + end + 1, "/");
		AUTO_FREE char *part = strndup(*path, end), *target = NULL;

		TRY_ALLOCATE(part);
		TRY(link_read(destination, part, &target));
		if (!target)
			continue;
		if (++*links > MOST_LINKS)
			return destination_refused(destination, ELOOP);
		TRY(links_follow(destination, &target, links));
		if (!(*path)[end]) {
			free(*path);
			*path = TAKE(target);
			break;
		}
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
	/* Standard output is shared with other processes, so its mode is not ours to change. */
	bool may_block = (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) &&
			 !(fcntl(descriptor, F_GETFL) & O_NONBLOCK);
	destination->most_at_once = may_block ? PIPE_BUF : SIZE_MAX;
	return NULL;
}

static struct error *reader_missing(const struct destination *destination)
{
	return error_hint(error_new(ERROR_FAILED, "interrupted while nothing was reading %s",
				    destination->name),
			  "start its reader, or name a file with -o");
}

static struct error *destination_open_special(struct destination *destination, const char *path,
					      bool is_fifo)
{
	struct pollfd interrupt = { destination->interrupt, POLLIN };
	AUTO_FREE char *end = TAKE(destination->path);
	/* The links of /proc lead to a pipe that has no path. */
	bool has_path = access(end, F_OK) == 0;
	int descriptor;

	while ((descriptor =
			open(has_path ? end : path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK |
							    (has_path ? O_NOFOLLOW : 0))) < 0 &&
	       errno == ENXIO && is_fifo) {
		if (poll(&interrupt, 1, READER_CHECK_MS) > 0)
			return reader_missing(destination);
	}
	return destination_open_stream(destination, descriptor);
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
	TRY(links_follow(destination, &destination->path, &(int){ 0 }));
	bool exists = stat(path, &status) == 0;
	if (!exists && (errno != ENOENT || !*path))
		return destination_refused(destination, errno);
	if (exists && !S_ISREG(status.st_mode))
		return destination_open_special(destination, path, S_ISFIFO(status.st_mode));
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

/* A reader that is only slow is waited for even after an interrupt. */
static bool room_await(const struct destination *destination)
{
	struct pollfd watched[] = { { destination->descriptor, POLLOUT },
				    { destination->interrupt, POLLIN } };

	TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1));
	return watched[0].revents || poll(watched, 1, READER_PATIENCE_MS) != 0;
}

struct error *destination_send(const struct destination *destination, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		if (!room_await(destination))
			return reader_missing(destination);
		ssize_t count = write(destination->descriptor, (const char *)data + done,
				      MINIMUM(size - done, destination->most_at_once));
		if (count >= 0)
			done += (size_t)count;
		else if (errno != EAGAIN && errno != EINTR)
			return destination_failure(destination, errno);
	}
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
