/*
 * The bytes of one version of a file, or of a buffer. Files are read and never mapped: one that is
 * cut or rewritten meanwhile gives a failed read, not SIGBUS or another build's bytes. One thread,
 * but several may call file_image_read() at once.
 */
#pragma once

#include <sys/stat.h>

#include "base/common.h"

struct file_image {
	uint64_t size;
	const uint8_t *memory; /* NULL for a file */
	char *path;
	int fd; /* -1 once it is given up: then each read opens the path again */
	/* A process that maps the file, or 0. /proc leads to the file there once the path does not.
	 */
	int32_t mapped_by;
	uint64_t mapped_start, mapped_end;
	bool has_checksum;
	uint32_t checksum;
	struct stat status; /* when it was first opened */
	bool changed; /* a read found another version of the file */
};

/* For reading, from `directory` or AT_FDCWD. Never opens a device or FIFO. -1 and errno if not. */
int regular_file_open(int directory, const char *path, struct stat *status);
/* Whether both describe one file with the same contents, as far as its times and size can tell. */
bool file_is_same_version(const struct stat *a, const struct stat *b);

/* Whether the file is on the mount of our root, which nobody can be waiting to unmount. */
bool file_is_on_root_mount(int fd);

/* On failure gives false with errno set. The image must be closed either way. */
bool file_image_open(struct file_image *image, const char *path);
static inline struct file_image file_image_over(struct bytes bytes)
{
	return (struct file_image){ .size = bytes.size, .memory = bytes.data, .fd = -1 };
}

static inline bool file_image_holds(const struct file_image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->size && size <= image->size - offset;
}

static inline bool file_image_has_changed(const struct file_image *image)
{
	return __atomic_load_n(&image->changed, __ATOMIC_RELAXED);
}

/* A new fd of the same version of the file, or -1. */
int file_image_reopen(const struct file_image *image);
bool file_image_read(struct file_image *image, uint64_t offset, size_t size, void *into);
/* The CRC-32 of it all, as a debug link has it. */
bool file_image_checksum(struct file_image *image, uint32_t *checksum);
/* Whether the process has few fds to spare. */
bool file_image_fd_over_budget(const struct file_image *image);
/* If so, gives up its own, and with it the hold on a file that is deleted or replaced. */
void file_image_spare_fd(struct file_image *image);
void file_image_close(struct file_image *image);
