/* Opens an output: what may not be written, streams, and the draft. */
#include "base/output_file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/output_lock.h"
#include "base/text.h"

enum { READER_CHECK_MS = 10 };

struct error *output_file_refused(const struct output_file *file, int number)
{
	return error_hint(error_system(number, "cannot create %s", file->name),
			  OUTPUT_ANOTHER_PLACE);
}

static struct error *cannot_write(enum error_kind kind, const struct output_file *file,
				  const char *why)
{
	return error_hint(error_new(kind, "will not write to %s: %s", file->name, why),
			  OUTPUT_ANOTHER_PLACE);
}

static struct error *path_in_use(const struct output_file *file)
{
	return cannot_write(ERROR_FAILED, file, "another recorder is writing it");
}

static const char *entry_of(const struct output_file *file)
{
	return text_base_name(file->place.path);
}

static bool is_private(const struct output_file *file)
{
	return file->use == OUTPUT_PRIVATE || file->use == OUTPUT_RECORDING;
}

static bool fd_is(int fd, const struct stat *status)
{
	struct stat own;

	return fstat(fd, &own) == 0 && same_inode(&own, status);
}

static struct error *stream_take(struct output_file *file, int fd)
{
	struct error *error = fd < 0 ? output_file_refused(file, errno) : NULL;

	file->fd = fd;
	safe_path_free(&file->place);
	return error;
}

/*
 * The inherited fd that writes to this file, or -1. A rename would cut that fd off from the file,
 * and opening the file again would write over what comes through it.
 */
static int inherited_fd(const struct output_file *file, const struct stat *status)
{
	int candidates[] = { file->place.is_proc_link ? (int)strtol(entry_of(file), NULL, 10) : -1,
			     STDOUT_FILENO, STDERR_FILENO };

	if (!S_ISSOCK(status->st_mode) && (!S_ISREG(status->st_mode) || is_private(file)))
		return -1;
	for (size_t i = 0; i < COUNT_OF(candidates); i++) {
		if (fd_is(candidates[i], status) &&
		    (fcntl(candidates[i], F_GETFL) & O_ACCMODE) != O_RDONLY)
			return candidates[i];
	}
	return -1;
}

static struct error *stream_open(struct output_file *file, int interrupt)
{
	struct pollfd watched = { interrupt ?: -1, POLLIN };
	mode_t type = file->place.type;
	int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (S_ISREG(type) ? O_APPEND : 0) |
		    (file->place.is_proc_link ? 0 : O_NOFOLLOW);
	struct stat status;
	int fd;

	while ((fd = openat(file->place.folder, entry_of(file), flags)) < 0 && errno == ENXIO &&
	       S_ISFIFO(type)) {
		if (poll(&watched, 1, READER_CHECK_MS) > 0)
			return error_hint(error_new(ERROR_FAILED,
						    "interrupted while nothing was reading %s",
						    file->name),
					  "start its reader, or name a file with -o");
	}
	TRY(stream_take(file, fd));
	if (fstat(fd, &status) != 0 || (status.st_mode & S_IFMT) != type)
		return cannot_write(ERROR_FAILED, file,
				    "it was replaced while it was being opened");
	return NULL;
}

static bool is_program(const struct output_file *file)
{
	AUTO_CLOSE int fd = openat(file->place.folder, entry_of(file),
				   O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* Any ELF file is refused, since a recording that is not yet read may name it as an input. */
static struct error *existing_check(const struct output_file *file, const struct stat *status)
{
	if (fd_is(STDIN_FILENO, status) && (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return cannot_write(ERROR_USAGE, file, "it is being read as standard input");
	if (is_program(file))
		return cannot_write(ERROR_USAGE, file, "it is a program or a library");
	/* rename() ignores the file's write permission, so that is checked here. */
	if (file->use != OUTPUT_RECORDING &&
	    faccessat(file->place.folder, entry_of(file), W_OK, AT_EACCESS) != 0)
		return output_file_refused(file, errno);
	return NULL;
}

struct error *output_file_check_locks(const struct output_file *file)
{
	AUTO_FREE char *old = text_format("%s.old", entry_of(file));

	TRY_ALLOCATE(old);
	if (output_is_locked(file->place.folder, entry_of(file), file->lock))
		return path_in_use(file);
	if (file->use == OUTPUT_RECORDING && output_is_locked(file->place.folder, old, file->lock))
		return cannot_write(ERROR_FAILED, file,
				    "another recorder is writing its .old file");
	return NULL;
}

static struct error *lock_take(struct output_file *file, const struct output_file *predecessor)
{
	if (predecessor) {
		file->lock = fcntl(predecessor->lock, F_DUPFD_CLOEXEC, 0);
		return NULL;
	}
	if (file->use == OUTPUT_RECORDING &&
	    !output_lock_name(file->place.folder, entry_of(file), &file->lock))
		return path_in_use(file);
	return output_file_check_locks(file);
}

int output_file_create_hidden(const struct output_file *file, char name[static 64])
{
	int fd;

	do {
		snprintf(name, 64, ".tacho-%d-%" PRIx64, getpid(), clock_now());
		fd = openat(file->place.folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
			    is_private(file) || file->place.type ? 0600 : 0666);
	} while (fd < 0 && errno == EEXIST);
	return fd;
}

static struct error *draft_create(struct output_file *file)
{
	char name[64];

	file->is_draft = true;
	file->fd = openat(file->place.folder, ".", O_RDWR | O_TMPFILE | O_CLOEXEC,
			  is_private(file) || file->place.type ? 0600 : 0666);
	/* NFS and overlayfs may lack O_TMPFILE. */
	if (file->fd < 0 && (file->fd = output_file_create_hidden(file, name)) >= 0)
		unlinkat(file->place.folder, name, 0);
	/* A file can be writable in a folder that is not. */
	if (file->fd < 0 && (errno == EACCES || errno == EROFS) && file->place.type &&
	    !is_private(file))
		file->fd = memfd_create("draft", MFD_CLOEXEC);
	return file->fd < 0 ? output_file_refused(file, errno) : NULL;
}

struct error *output_file_open(struct output_file *file, const char *path,
			       struct output_file_options options)
{
	bool is_standard = text_equal(path, "-");
	struct stat status = { 0 };

	*file = (struct output_file){ -1, .place.folder = -1, .use = options.use, .lock = -1 };
	TRY_ALLOCATE(file->name =
			     is_standard ? strdup("standard output") : text_format("'%s'", path));
	if (is_standard)
		return stream_take(file, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
	struct error *error = safe_path_find(&file->place, path, is_private(file));
	if (error)
		return error_hint(error, OUTPUT_ANOTHER_PLACE);
	if (file->place.type)
		fstatat(file->place.folder, entry_of(file), &status, 0);
	int inherited = inherited_fd(file, &status);
	if (inherited >= 0)
		return stream_take(file, fcntl(inherited, F_DUPFD_CLOEXEC, 0));
	if (S_ISREG(status.st_mode))
		TRY(existing_check(file, &status));
	if (file->place.is_proc_link || (file->place.type && !S_ISREG(file->place.type)))
		return stream_open(file, options.interrupt);
	TRY(lock_take(file, options.predecessor));
	return draft_create(file);
}

void output_file_close(struct output_file *file)
{
	if (!file->name)
		return;
	cleanup_close(&file->fd);
	cleanup_close(&file->lock);
	safe_path_free(&file->place);
	free(TAKE(file->name));
}
