/*
 * The file that a command's result goes to. It is opened before the work, so that a wrong path is
 * reported at once, but what it holds is kept until there is a whole result to put in its place.
 */
#pragma once

#include "base/output.h"
#include "base/output_file.h"

/* All zeros is one that has not been opened. */
struct result_file {
	struct output output;
	const char *path; /* NULL for stdout */
	struct output_file file;
};

#define AUTO_RESULT_FILE CLEANUP(result_file_close)

/* NULL and "-" are stdout. The path must outlast it. */
MUST_CHECK struct error *result_file_open(struct result_file *result, const char *path);
MUST_CHECK struct error *result_file_open_for(struct result_file *result, const char *path,
					      enum output_use use);
/*
 * Makes errors of a closed pipe and a file size limit. A command launched later would inherit it.
 */
void write_signals_ignore(void);
/* Puts what has been written in place. More may follow. */
MUST_CHECK struct error *result_file_publish(struct result_file *result);
/* Takes the outcome of the writing, as pager_close() does, and publishes a success. */
MUST_CHECK struct error *result_file_finish(struct result_file *result, struct error *error);
void result_file_close(struct result_file *result);

static inline bool path_is_standard(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

/* Whether a result there would mix with a command's output: also by a name such as /dev/stdout. */
bool path_is_stdout(const char *path);
/* Where a recording goes. With no path, that is stdout if it is a pipe, and otherwise perf.data. */
const char *recording_path(const char *path);

/* The first word of a command, if it is the path of a file that can run; otherwise NULL. */
static inline const char *program_path(const char *word)
{
	return word && strchr(word, '/') && access(word, X_OK) == 0 ? word : NULL;
}

/* Refuses to write over an input, which may be a directory of perf's, or NULL. */
MUST_CHECK struct error *result_file_check(const char *path, const char *input);
/* Refuses to write over a command's program or a file that it is given. `words` ends in NULL. */
MUST_CHECK struct error *result_file_check_command(const char *path, char *const *words);
/* The same as result_file_check() for a recording, whose previous file will move onto PATH.old. */
MUST_CHECK struct error *result_file_check_recording(const char *path, const char *input);
/* Refuses two results in one file. The first may be a recording; either may be NULL. */
MUST_CHECK struct error *result_file_check_apart(const char *first, bool is_recording,
						 const char *second);
