/* Finds the files of a series, and learns from each one's header where and when it was made. */
#pragma once

#include <sys/types.h>

#include "perfdata/read/reader.h"

struct series_file {
	const char *path, *host; /* the host is "" if the file does not say */
	dev_t device;
	ino_t inode;
	uint64_t size;
	bool is_unfinished; /* so it may have grown since */
	bool has_clock;
	uint64_t wall_offset; /* CLOCK_REALTIME less its own clock; 0 without `has_clock` */
	uint64_t start_time, end_time; /* of the recording, on its own clock; 0 if not known */
	uint64_t first, last; /* all the time that it covers, on its own clock */

	uint64_t shift; /* from its own clock to the series' */
	uint32_t origin; /* as in struct source_part */
	bool is_left_out; /* the caller sets it for a file that it has no use for */
};

/* All zeros is empty. */
struct series_files {
	VECTOR(struct series_file) list; /* by host, and then by time */
	uint64_t wall_offset; /* CLOCK_REALTIME less the series' clock */
	struct notes notes; /* on the files that were passed over */
	struct error *damage; /* of the first file that cannot be read at all */

	size_t stray_count;
	const char *first_stray;
	struct arena arena;
};

/* Whether the path is a folder, but not one that is a single recording, as perf's --threads is. */
bool path_is_series(const char *path);
/* Each path is a recording, or a folder with recordings in it or below it. Finds at least one. */
MUST_CHECK struct error *series_files_find(struct series_files *files, const char *const *paths,
					   size_t count, bool force);
/* Follows a file that its recorder has renamed. `reader` is NULL if the file is gone. */
MUST_CHECK struct error *series_file_open(const struct series_file *file,
					  const struct reader_options *options,
					  struct reader **reader);
void series_files_free(struct series_files *files);
