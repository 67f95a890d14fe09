#include "symbols/elf/file_image.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/safe_path.h"

enum { CHECKSUM_STEP = 256 * 1024, KEPT_FD_LIMIT = 65536 };

static bool is_regular(const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		errno = S_ISDIR(status->st_mode) ? EISDIR : ENOEXEC;
	return S_ISREG(status->st_mode);
}

int regular_file_open(int directory, const char *path, struct stat *status)
{
	if (fstatat(directory, path, status, 0) != 0 || !is_regular(status))
		return -1;

	/* The flags make the open harmless even if the file is swapped after the check. */
	AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || fstat(fd, status) != 0 || !is_regular(status))
		return -1;
	return fd_take(&fd);
}

bool file_is_same_version(const struct stat *a, const struct stat *b)
{
	return same_inode(a, b) && a->st_size == b->st_size &&
	       time_from_timespec(a->st_mtim) == time_from_timespec(b->st_mtim);
}

static int mount_of(int directory, const char *path)
{
	struct file_handle handle = { 0 };
	int mount = -1;

	/* The call fails for want of room for a handle, but gives the mount first. */
	name_to_handle_at(directory, path, &handle, &mount, AT_EMPTY_PATH);
	return mount;
}

bool file_is_on_root_mount(int fd)
{
	int mount = mount_of(fd, "");

	return mount >= 0 && mount == mount_of(AT_FDCWD, "/");
}

bool file_image_open(struct file_image *image, const char *path)
{
	*image = (struct file_image){ .fd = -1, .path = strdup(path) };
	if (!image->path)
		return false;
	image->fd = regular_file_open(AT_FDCWD, path, &image->status);
	image->size = (uint64_t)image->status.st_size;
	return image->fd >= 0;
}

static bool read_all(int fd, uint64_t offset, size_t size, char *into)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, into + done, size - done, (off_t)(offset + done)));

		if (got <= 0)
			return false;
		done += (size_t)got;
	}
	return true;
}

static int open_version(const struct file_image *image, const char *path)
{
	struct stat now;
	AUTO_CLOSE int fd = regular_file_open(AT_FDCWD, path, &now);

	return fd >= 0 && file_is_same_version(&image->status, &now) ? fd_take(&fd) : -1;
}

int file_image_reopen(const struct file_image *image)
{
	int fd = open_version(image, image->path);
	char link[80];

	if (fd >= 0 || !image->mapped_by)
		return fd;
	snprintf(link, sizeof(link), "/proc/%d/exe", image->mapped_by);
	fd = open_version(image, link);
	snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, image->mapped_by,
		 image->mapped_start, image->mapped_end);
	return fd >= 0 ? fd : open_version(image, link);
}

bool file_image_read(struct file_image *image, uint64_t offset, size_t size, void *into)
{
	AUTO_CLOSE int reopened = -1;
	int fd = image->fd;
	struct stat now;

	if (!file_image_holds(image, offset, size) || file_image_has_changed(image))
		return false;
	if (!image->path) {
		if (size > 0)
			memcpy(into, image->memory + offset, size);
		return true;
	}
	if (fd < 0)
		fd = reopened = file_image_reopen(image);
	if (fd < 0) {
		/* The tables of a mapped file were copied, so its going costs no names. */
		if (!image->mapped_by && errno != EMFILE && errno != ENFILE)
			__atomic_store_n(&image->changed, true, __ATOMIC_RELAXED);
		return false;
	}

	bool complete = read_all(fd, offset, size, into);

	/* A write sets the time before it changes the bytes, so the check comes after the read. */
	if (fstat(fd, &now) == 0 && file_is_same_version(&image->status, &now))
		return complete;
	__atomic_store_n(&image->changed, true, __ATOMIC_RELAXED);
	return false;
}

bool file_image_checksum(struct file_image *image, uint32_t *checksum)
{
	*checksum = image->checksum;
	if (image->has_checksum)
		return true;

	AUTO_FREE uint8_t *buffer = malloc(CHECKSUM_STEP);

	for (uint64_t at = 0; at < image->size; at += CHECKSUM_STEP) {
		size_t size = MIN(image->size - at, CHECKSUM_STEP);

		if (!buffer || !file_image_read(image, at, size, buffer))
			return false;
		*checksum = libdeflate_crc32(*checksum, buffer, size);
	}
	image->checksum = *checksum;
	image->has_checksum = true;
	return true;
}

/* The kernel gives out the lowest free fd, so images keep only fds of the first quarter. */
bool file_image_fd_over_budget(const struct file_image *image)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return image->fd >= (int)MIN(limit.rlim_cur / 4, KEPT_FD_LIMIT);
}

void file_image_spare_fd(struct file_image *image)
{
	if (file_image_fd_over_budget(image))
		cleanup_close(&image->fd);
}

void file_image_close(struct file_image *image)
{
	cleanup_close(&image->fd);
	free(TAKE(image->path));
}
