/* Reads and writes at an offset. Nothing is mapped, so a file that shrinks raises no signal. */
#pragma once

#include "base/error.h"

#define DISK_STREAM UINT64_MAX /* as an offset: wherever the fd is */

/* Reads `least` bytes unless the file ends, and at most `size`. Gives their number, or -1. */
ssize_t disk_read(int fd, uint64_t offset, void *into, size_t min, size_t size);
/* Gives 0 or an errno. */
int disk_write(int fd, uint64_t offset, const void *data, size_t size);
/* A file with no name, in $TMPDIR or else /var/tmp or /tmp. */
MUST_CHECK struct error *disk_open_scratch(int *fd);
