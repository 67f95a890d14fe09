#include "perfdata/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"

enum { READER_CHECK_MS = 10, READER_PATIENCE_MS = 2000 };

#define ANOTHER_PLACE "choose another place with -o"

static struct error *destination_refused(const struct destination *destination, int number)
{
	return error_hint(error_system(number, "cannot create %s", destination->name),
			  ANOTHER_PLACE);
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

static struct error *destination_open_special(struct destination *destination)
{
	CLEANUP(landing_free) struct landing landing = destination->landing;
	struct pollfd interrupt = { destination->interrupt, POLLIN };
	int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK |
		    (landing.is_proc_link ? 0 : O_NOFOLLOW);
	struct stat status;
	int descriptor;

	destination->landing = (struct landing){ .folder = -1 };
	while ((descriptor = openat(landing.folder, text_base_name(landing.path), flags)) < 0 &&
	       errno == ENXIO && S_ISFIFO(landing.type)) {
		if (poll(&interrupt, 1, READER_CHECK_MS) > 0)
			return reader_missing(destination);
	}
	TRY(destination_open_stream(destination, descriptor));
	if (fstat(descriptor, &status) != 0 || (status.st_mode & S_IFMT) != landing.type)
		return error_hint(error_new(ERROR_FAILED,
					    "%s was replaced while it was being opened",
					    destination->name),
				  ANOTHER_PLACE);
	return NULL;
}

static struct error *draft_create(struct destination *destination)
{
	do {
		AUTO_FREE char *draft = text_format(".tacho-%d-%" PRIx64, getpid(), clock_now());

		TRY_ALLOCATE(draft);
		destination->descriptor = openat(destination->landing.folder, draft,
						 O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (destination->descriptor >= 0)
			destination->draft = TAKE(draft);
		else if (errno != EEXIST)
			return destination_refused(destination, errno);
	} while (!destination->draft);
	return NULL;
}

/*
 * A file is only ever created under a new name and then renamed, within the folder that was found,
 * which follows no link, whatever is put on the path meanwhile.
 */
struct error *destination_open(struct destination *destination, const char *path)
{
	bool is_output = text_equal(path, "-");

	TRY_ALLOCATE(destination->name =
			     is_output ? strdup("standard output") : text_format("'%s'", path));
	if (is_output)
		return destination_open_stream(destination,
					       fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
	struct error *error = landing_find(&destination->landing, path);
	if (error)
		return error_hint(error, ANOTHER_PLACE);
	mode_t type = destination->landing.type;
	return !type || S_ISREG(type) ? draft_create(destination) :
					destination_open_special(destination);
}

struct error *destination_publish(struct destination *destination, bool keep_previous)
{
	if (!destination->draft)
		return NULL;
	const char *path = destination->landing.path, *name = text_base_name(path);
	int folder = destination->landing.folder;
	struct stat status;

	if (keep_previous && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    status.st_size) {
		AUTO_FREE char *old = text_format("%s.old", path);

		TRY_ALLOCATE(old);
		if (renameat(folder, name, folder, text_base_name(old)) != 0)
			return error_hint(error_system(errno, "cannot move %s to '%s'",
						       destination->name, old),
					  ANOTHER_PLACE);
	}
	if (renameat(folder, destination->draft, folder, name) != 0)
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
	return error_hint(error, "%sfree some space, or " ANOTHER_PLACE,
			  destination->draft ? "" : "what was written can be read; ");
}

void destination_close(struct destination *destination)
{
	if (destination->draft)
		unlinkat(destination->landing.folder, destination->draft, 0);
	cleanup_close(&destination->descriptor);
	free(destination->name);
	landing_free(&destination->landing);
	free(destination->draft);
}
