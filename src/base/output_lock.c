#include "base/output_lock.h"

#include <fcntl.h>
#include <string.h>
#include <zlib.h>

#include "base/clock.h"

enum { TRIES = 8, MAX_PAUSE_US = 4000 };

/* Beyond any contents, since some file systems keep readers from locked bytes. */
#define FILE_BYTE (INT64_MAX - 1)

static off_t name_byte(const char *name)
{
	return (off_t)crc32(0, (const Bytef *)name, (uInt)strlen(name));
}

static void byte_set(int fd, short type, off_t offset)
{
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = type, .l_start = offset, .l_len = 1 });
}

/* Locks that others put on a whole file, as lockf(3) does, are not a recorder's. */
static bool byte_is_held(int fd, off_t offset)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = offset, .l_len = 1 };

	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_len != 0;
}

static int folder_reopen(int folder)
{
	return openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/*
 * A folder takes only shared locks, so each contender takes one and then looks for another's. Two
 * that come at once may both see the other: they step back, for different times, and try again.
 */
bool output_lock_name(int folder, const char *name, int *lock)
{
	*lock = folder_reopen(folder);
	for (int tries = 0; tries < TRIES; tries++) {
		byte_set(*lock, F_RDLCK, name_byte(name));
		if (!byte_is_held(*lock, name_byte(name)))
			return true;
		byte_set(*lock, F_UNLCK, name_byte(name));
		usleep((useconds_t)(clock_now() % MAX_PAUSE_US));
	}
	cleanup_close(lock);
	return false;
}

void output_lock_file(int fd)
{
	byte_set(fd, F_WRLCK, FILE_BYTE);
}

bool output_is_locked(int folder, const char *name, int own_lock)
{
	AUTO_CLOSE int names = own_lock < 0 ? folder_reopen(folder) : -1;
	AUTO_CLOSE int file =
		openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	return byte_is_held(own_lock < 0 ? names : own_lock, name_byte(name)) ||
	       byte_is_held(file, FILE_BYTE);
}
