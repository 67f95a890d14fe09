/*
 * The bytes of one version of a file, or of a buffer. Files are read and never mapped: one that is
 * cut or rewritten meanwhile gives a failed read, not SIGBUS or another build's bytes. One thread.
 */
#pragma once

#include <sys/stat.h>

#include "base/common.h"

struct image {
	uint64_t size;
	const uint8_t *memory; /* NULL for a file */
	char *path;
	int descriptor; /* -1 once it is given up: then each read opens the path again */
	struct stat status; /* when it was first opened */
	bool changed; /* a read found that this version is gone */
};

/* For reading, from `directory` or AT_FDCWD. Never opens a device or FIFO. -1 and errno if not. */
int regular_file_open(int directory, const char *path, struct stat *status);
/* Whether both describe one file with the same contents, as far as its times and size can tell. */
bool file_is_same_version(const struct stat *a, const struct stat *b);

/* On failure gives false with errno set. The image must be closed either way. */
bool image_open(struct image *image, const char *path);
static inline struct image image_over(struct bytes bytes)
{
	return (struct image){ .size = bytes.size, .memory = bytes.data, .descriptor = -1 };
}

static inline bool image_holds(const struct image *image, uint64_t offset, uint64_t size)
{
	return offset <= image->size && size <= image->size - offset;
}

bool image_read(struct image *image, uint64_t offset, size_t size, void *into);
/* The CRC-32 of it all, as a debug link has it. */
bool image_checksum(struct image *image, uint32_t *checksum);
/* Whether the process has few descriptors to spare. */
bool image_descriptor_is_dear(const struct image *image);
/* If so, gives up its own, and with it the hold on a file that is deleted or replaced. */
void image_spare_descriptor(struct image *image);
void image_close(struct image *image);
