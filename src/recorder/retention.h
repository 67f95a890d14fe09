/*
 * The finished files of a series, PATH.YYYYmmddHHMMSScc, whichever run wrote them: their names, and
 * which of them are removed. No other file is touched.
 */
#pragma once

#include "base/error.h"

/* Each is 0 for no limit. */
struct retention {
	uint32_t max_files;
	uint64_t max_age; /* since the file's end */
	uint64_t max_size; /* of them all */
	uint64_t min_free; /* bytes of their file system, but at most an eighth of it */
	bool is_full; /* whatever that says: a write has failed, so one file must go */
};

/* Gives the file at `path`, which is in `folder`, the name for that time. The caller frees it. */
MUST_CHECK struct error *series_name_file(int folder, const char *path, uint64_t wall_time,
					  char **name);
/* Removes the oldest until the limits hold, but never the file `spared`, which may be NULL. */
MUST_CHECK struct error *series_trim(int folder, const char *path, const struct retention *limits,
				     const char *spared);
