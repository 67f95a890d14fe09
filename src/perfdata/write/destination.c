#include "perfdata/write/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

enum { READER_PATIENCE_MS = 2000 };

struct error *destination_open(struct destination *destination, const char *path,
			       struct output_file_options options)
{
	struct stat status;

	destination->interrupt = options.interrupt ?: -1;
	TRY(output_file_open(&destination->file, path, options));
	int fd = destination->file.fd;
	if (isatty(fd))
		return error_hint(
			error_new(ERROR_FAILED, "will not write a recording to a terminal"),
			"name a file with -o, or send the output to a file or a pipe");
	/* Standard output is shared with other processes, so its mode is not ours to change. */
	bool may_block = fstat(fd, &status) == 0 &&
			 (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) &&
			 !(fcntl(fd, F_GETFL) & O_NONBLOCK);
	destination->max_at_once = may_block ? PIPE_BUF : SIZE_MAX;
	return NULL;
}

static struct error *reader_missing(const struct destination *destination)
{
	return error_hint(error_new(ERROR_FAILED, "interrupted while nothing was reading %s",
				    destination->file.name),
			  "start its reader, or name a file with -o");
}

/* A reader that is only slow is waited for even after an interrupt. */
static bool room_await(const struct destination *destination)
{
	struct pollfd watched[] = { { destination->file.fd, POLLOUT },
				    { destination->interrupt, POLLIN } };

	TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1));
	return watched[0].revents || poll(watched, 1, READER_PATIENCE_MS) != 0;
}

struct error *destination_send(const struct destination *destination, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		if (!room_await(destination))
			return reader_missing(destination);
		ssize_t count = write(destination->file.fd, (const char *)data + done,
				      MIN(size - done, destination->max_at_once));
		if (count >= 0)
			done += (size_t)count;
		else if (errno != EAGAIN && errno != EINTR)
			return destination_failure(destination, errno);
	}
	return NULL;
}

struct error *destination_failure(const struct destination *destination, int number)
{
	struct error *error = error_system(number, "cannot write %s", destination->file.name);

	if (number != ENOSPC && number != EDQUOT && number != EFBIG)
		return error;
	return error_hint(error, "%sfree some space, or " OUTPUT_ANOTHER_PLACE,
			  destination->file.is_draft ? "" : "what was written can be read; ");
}

struct error *destination_check(const struct destination *destination, uint64_t first_record)
{
	int fd = destination->file.fd;
	struct stat status;
	uint64_t header = 0;

	if (!destination->size || fstat(fd, &status) != 0)
		return NULL;
	/* A truncation during a write does not show in the size, but it leaves a hole. */
	if (status.st_size == destination->size &&
	    pread(fd, &header, sizeof(header), (off_t)first_record) > 0 && header)
		return NULL;
	return error_hint(error_new(ERROR_FAILED, "another program has written over %s",
				    destination->file.name),
			  OUTPUT_ANOTHER_PLACE);
}

void destination_note_size(struct destination *destination)
{
	struct stat status;

	if (fstat(destination->file.fd, &status) == 0)
		destination->size = status.st_size;
}

/*
 * The file was unlinked, and only its fd keeps it. It is copied to this path, and writing goes on.
 */
static struct error *destination_rescue(struct destination *destination, const char *path)
{
	CLEANUP(output_file_close) struct output_file copy = { 0 };
	struct output_file lost = destination->file;

	TRY(output_file_open(
		&copy, path,
		(struct output_file_options){ OUTPUT_RECORDING, .predecessor = &lost }));
	int number = file_copy(lost.fd, copy.fd);
	if (number)
		return output_file_refused(&copy, number);
	TRY(output_file_publish(&copy));
	destination->file = copy;
	copy = lost;
	return NULL;
}

static struct error *destination_moved(const struct output_file *file)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
	AUTO_FREE char *place = realpath(link, NULL);
	return error_hint(error_new(ERROR_FAILED, "%s was moved while it was written", file->name),
			  "the recording is whole, in %s", place ?: "the file's new place");
}

/* Beside the path, or in the working directory if the path's folder has gone. */
static struct error *destination_set_aside(struct destination *destination, const char *path)
{
	AUTO_FREE char *aside = text_format("%s.%d", path, getpid());

	TRY_ALLOCATE(aside);
	struct error *error =
		error_new(ERROR_FAILED, "%s was removed or replaced while it was written",
			  destination->file.name);
	if (error_discard(destination_rescue(destination, aside)) &&
	    error_discard(destination_rescue(destination, text_base_name(aside))))
		return error_hint(error, "no copy could be saved; " OUTPUT_ANOTHER_PLACE);
	return error_hint(error, "the recording is whole, in %s", destination->file.place.path);
}

struct error *destination_confirm(struct destination *destination)
{
	const struct output_file *file = &destination->file;
	struct stat own, named;

	if (output_file_is_stream(file) || fstat(file->fd, &own) != 0)
		return NULL;
	bool exists = lstat(file->place.path, &named) == 0;
	if (exists && same_inode(&own, &named))
		return NULL;
	if (own.st_nlink)
		return destination_moved(file);
	AUTO_FREE char *path = strdup(file->place.path);
	TRY_ALLOCATE(path);
	if (!exists && !error_discard(destination_rescue(destination, path)))
		return NULL;
	return destination_set_aside(destination, path);
}
