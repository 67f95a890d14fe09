/* Files below /sys, or below $SYSFS_PATH if that is set. Paths are relative to that root. */
#pragma once

#include "base/arena.h"
#include "base/number_set.h"

#define SYSFS_PMUS "bus/event_source/devices"

const char *sysfs_root(void);

/* As file_read_line() and file_read_integer(): absence is an answer. */
PRINTF_LIKE(3, 4)
bool sysfs_read_line(char *text, size_t size, const char *path_format, ...);
PRINTF_LIKE(2, 3)
bool sysfs_read_integer(int64_t *value, const char *path_format, ...);
PRINTF_LIKE(1, 2)
bool sysfs_exists(const char *path_format, ...);

/* Adds a list such as "0-3,8" to the set. A missing file adds nothing. */
PRINTF_LIKE(2, 3)
MUST_CHECK struct error *sysfs_read_numbers(struct number_set *set, const char *path_format, ...);

/* The entries of a folder, in natural order (2 before 10). All zeros is the empty list. */
struct folder_names {
	VECTOR(const char *) names;
	struct arena arena;
};

#define AUTO_FOLDER_NAMES CLEANUP(folder_names_free)

/* A missing folder has no entries. */
PRINTF_LIKE(2, 3)
MUST_CHECK struct error *sysfs_list(struct folder_names *folder, const char *path_format, ...);
/* The same for any folder; a relative path starts at the fd `base`. */
MUST_CHECK struct error *folder_names_read(struct folder_names *folder, int base, const char *path);
void folder_names_free(struct folder_names *folder);
