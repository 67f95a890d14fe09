#include "object/image.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <zlib.h>

#include "base/clock.h"

enum { CHECKSUM_STEP = 256 * 1024, KEPT_DESCRIPTOR_LIMIT = 65536 };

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
	AUTO_CLOSE int descriptor =
		openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (descriptor < 0 || fstat(descriptor, status) != 0 || !is_regular(status))
		return -1;
	return descriptor_take(&descriptor);
}

bool file_is_same_version(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       time_from_timespec(a->st_mtim) == time_from_timespec(b->st_mtim);
}

bool image_open(struct image *image, const char *path)
{
	*image = (struct image){ .descriptor = -1, .path = strdup(path) };
	if (!image->path)
		return false;
	image->descriptor = regular_file_open(AT_FDCWD, path, &image->status);
	image->size = (uint64_t)image->status.st_size;
	return image->descriptor >= 0;
}

static bool read_all(int descriptor, uint64_t offset, size_t size, char *into)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(descriptor, into + done, size - done, (off_t)(offset + done)));

		if (got <= 0)
			return false;
		done += (size_t)got;
	}
	return true;
}

bool image_read(struct image *image, uint64_t offset, size_t size, void *into)
{
	AUTO_CLOSE int reopened = -1;
	int descriptor = image->descriptor;
	struct stat now;

	if (!image_holds(image, offset, size) || image->changed)
		return false;
	if (!image->path) {
		if (size > 0)
			memcpy(into, image->memory + offset, size);
		return true;
	}
	if (descriptor < 0)
		descriptor = reopened = regular_file_open(AT_FDCWD, image->path, &now);

	bool complete = descriptor >= 0 && read_all(descriptor, offset, size, into);

	/* A write sets the time before it changes the bytes, so the check comes after the read. */
	image->changed = descriptor < 0 ? errno == ENOENT :
					  fstat(descriptor, &now) != 0 ||
						  !file_is_same_version(&image->status, &now);
	return complete && !image->changed;
}

bool image_checksum(struct image *image, uint32_t *checksum)
{
	AUTO_FREE uint8_t *buffer = malloc(CHECKSUM_STEP);

	*checksum = 0;
	for (uint64_t at = 0; at < image->size; at += CHECKSUM_STEP) {
		size_t size = MINIMUM(image->size - at, CHECKSUM_STEP);

		if (!buffer || !image_read(image, at, size, buffer))
			return false;
		*checksum = (uint32_t)crc32_z(*checksum, buffer, size);
	}
	return true;
}

/* Descriptors are given out from the lowest, so images only ever keep the first quarter of them. */
bool image_descriptor_is_dear(const struct image *image)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return image->descriptor >= (int)MINIMUM(limit.rlim_cur / 4, KEPT_DESCRIPTOR_LIMIT);
}

void image_spare_descriptor(struct image *image)
{
	if (image_descriptor_is_dear(image))
		cleanup_close(&image->descriptor);
}

void image_close(struct image *image)
{
	cleanup_close(&image->descriptor);
	free(TAKE(image->path));
}
