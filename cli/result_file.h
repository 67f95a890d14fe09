/*
 * The file that a command's result goes to. It is opened before the work, so that a wrong path is
 * told at once, but what it holds is kept until there is a result to put in its place.
 */
#pragma once

#include "base/output.h"

/* All zeros is one that has not been opened. */
struct result_file {
	struct output output;
	const char *path; /* NULL for stdout */
	bool is_unused; /* it was created, and has not been written */
};

#define AUTO_RESULT_FILE CLEANUP(result_file_close)

/* NULL and "-" are stdout. The path must outlast it. */
MUST_CHECK struct error *result_file_open(struct result_file *result, const char *path);
/* Empties the file. Call it just before the first write. */
MUST_CHECK struct error *result_file_begin(struct result_file *result);
/* Takes the outcome of the writing, as pager_close() does. */
MUST_CHECK struct error *result_file_finish(struct result_file *result, struct error *error);
void result_file_close(struct result_file *result);

static inline bool path_is_standard(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

/* Refuses to write a result over the recording that it is made from. */
MUST_CHECK struct error *result_file_check(const char *path, const char *recording);
