/* Whole-file and whole-buffer I/O. Every fd is opened close-on-exec. */
#pragma once

#include "base/output.h"

/* Appends the file to a memory output. A file longer than `limit` bytes is an error. */
MUST_CHECK struct error *file_read(const char *path, size_t limit, struct output *into);

/*
 * For the one-line files of /proc and /sys, where absence is an answer: fills `text` with what
 * fits, less trailing white space. On failure gives false, with errno set.
 */
PRINTF_LIKE(3, 4)
bool file_read_line(char *text, size_t size, const char *path_format, ...);
PRINTF_LIKE(2, 3)
bool file_read_integer(int64_t *value, const char *path_format, ...);

/* Writes the whole of the regular file `from` at the position of `to`. Gives 0 or an errno. */
int file_copy(int from, int to);
