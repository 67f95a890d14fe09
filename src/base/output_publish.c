/* Puts an output's draft in place. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/output_file.h"
#include "base/output_lock.h"
#include "base/text.h"

/* Copies the draft into `fd`, which then takes over the draft's number. Gives 0 or an errno. */
static int draft_move(struct output_file *file, int fd)
{
	int number = file_copy(file->fd, fd);

	return number ?: dup3(fd, file->fd, O_CLOEXEC) < 0 ? errno : 0;
}

/* Disk space is reserved first, so a full disk leaves the old contents. Gives 0 or an errno. */
static int publish_in_place(struct output_file *file)
{
	bool appends = file->use == OUTPUT_APPEND;
	AUTO_CLOSE int fd = openat(file->place.folder, text_base_name(file->place.path),
				   O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC |
					   O_CREAT | (appends ? O_APPEND : 0),
				   0666);
	struct stat draft, old;

	if (fd < 0 || fstat(fd, &old) != 0 || fstat(file->fd, &draft) != 0)
		return errno;
	if (fallocate(fd, FALLOC_FL_KEEP_SIZE, appends ? old.st_size : 0, draft.st_size) != 0 &&
	    (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
		return errno;
	if (!appends && ftruncate(fd, 0) != 0)
		return errno;
	return draft_move(file, fd);
}

/* An O_TMPFILE fd shows as deleted in /proc and to inotify even once linked, so it is reopened. */
static void draft_reopen(struct output_file *file, const char *name)
{
	AUTO_CLOSE int fd =
		openat(file->place.folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat draft, named;

	if (fstat(fd, &named) == 0 && fstat(file->fd, &draft) == 0 && same_inode(&draft, &named) &&
	    lseek(fd, 0, SEEK_END) >= 0)
		dup3(fd, file->fd, O_CLOEXEC);
}

/* Only a draft made with O_TMPFILE can be linked; any other is copied. Gives 0 or an errno. */
static int draft_name(struct output_file *file, char name[static 64])
{
	char own[32];

	snprintf(own, sizeof(own), "/proc/self/fd/%d", file->fd);
	snprintf(name, 64, ".tacho-%d-%" PRIx64, getpid(), clock_now());
	if (linkat(AT_FDCWD, own, file->place.folder, name, AT_SYMLINK_FOLLOW) == 0) {
		draft_reopen(file, name);
		return 0;
	}
	AUTO_CLOSE int fd = output_file_create_hidden(file, name);
	return fd < 0 ? errno : draft_move(file, fd);
}

/* False if the draft cannot have the owner and the group of the file that it replaces. */
static bool draft_inherit(const struct output_file *file, const struct stat *old)
{
	struct stat own;

	if (fstat(file->fd, &own) != 0 ||
	    ((own.st_uid != old->st_uid || own.st_gid != old->st_gid) &&
	     fchown(file->fd, old->st_uid, old->st_gid) != 0))
		return false;
	fchmod(file->fd, old->st_mode & ACCESSPERMS);
	return true;
}

static struct error *previous_keep(const struct output_file *file)
{
	AUTO_FREE char *old = text_format("%s.old", file->place.path);
	int folder = file->place.folder;

	TRY_ALLOCATE(old);
	if (renameat(folder, text_base_name(file->place.path), folder, text_base_name(old)) == 0)
		return NULL;
	return error_hint(error_system(errno, "cannot move %s to '%s'", file->name, old),
			  OUTPUT_ANOTHER_PLACE);
}

/* A file that may be written but not replaced, such as a mount point, is written in place. */
static struct error *publish_by_rename(struct output_file *file, char draft[static 64])
{
	const char *entry = text_base_name(file->place.path);
	int folder = file->place.folder, number = draft_name(file, draft);
	struct stat old;
	bool replaces =
		fstatat(folder, entry, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode);

	/* NFS reports a full disk only when an fd is closed. */
	if (!number && close(fcntl(file->fd, F_DUPFD_CLOEXEC, 0)) != 0 && errno != EBADF)
		number = errno;
	if (!number && replaces && file->use == OUTPUT_REPLACE && !draft_inherit(file, &old))
		number = EPERM;
	if (!number && file->use == OUTPUT_RECORDING) {
		output_lock_file(file->fd);
		if (replaces && old.st_size)
			TRY(previous_keep(file));
	}
	if (!number && renameat(folder, draft, folder, entry) != 0)
		number = errno;
	if (replaces && file->use == OUTPUT_REPLACE &&
	    (number == EACCES || number == EPERM || number == EBUSY || number == EROFS))
		number = publish_in_place(file);
	return number ? output_file_refused(file, number) : NULL;
}

static struct error *publish(struct output_file *file)
{
	char draft[64];

	if (file->use == OUTPUT_OVERWRITE || file->use == OUTPUT_APPEND) {
		int number = publish_in_place(file);

		return number ? output_file_refused(file, number) : NULL;
	}
	struct error *error = publish_by_rename(file, draft);
	unlinkat(file->place.folder, draft, 0);
	return error;
}

/* Signals are blocked while the draft has a temporary name, which a kill would leave behind. */
struct error *output_file_publish(struct output_file *file)
{
	sigset_t all, before;

	if (!file->is_draft)
		return NULL;
	if (file->use != OUTPUT_RECORDING)
		TRY(output_file_check_locks(file));
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	struct error *error = publish(file);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	file->is_draft = error != NULL;
	return error;
}
