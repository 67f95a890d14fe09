#include "cli/common/result_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "base/text.h"

struct error *result_file_open_for(struct result_file *result, const char *path,
				   enum output_use use)
{
	if (path_is_standard(path)) {
		*result = (struct result_file){ output_to(STDOUT_FILENO, "stdout") };
		return NULL;
	}
	TRY(output_file_open(&result->file, path, (struct output_file_options){ use }));
	result->output = output_to(result->file.fd, path);
	result->path = path;
	return NULL;
}

struct error *result_file_open(struct result_file *result, const char *path)
{
	return result_file_open_for(result, path, OUTPUT_REPLACE);
}

void write_signals_ignore(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

struct error *result_file_publish(struct result_file *result)
{
	struct error *error = output_flush(&result->output);

	if (error && error->kind != ERROR_NO_MEMORY && result->file.is_draft)
		return error_hint(error, "nothing was replaced; free some space, or %s",
				  OUTPUT_ANOTHER_PLACE);
	return error ?: output_file_publish(&result->file);
}

struct error *result_file_finish(struct result_file *result, struct error *error)
{
	if (!error || result->output.failure)
		error = error_first(result_file_publish(result), error);
	else if (!result->file.is_draft)
		error_free(output_flush(&result->output));
	if (!error || error->number != EPIPE)
		return error;
	error_free(error);
	return NULL;
}

void result_file_close(struct result_file *result)
{
	output_free(&result->output);
	output_file_close(&result->file);
}

bool path_is_stdout(const char *path)
{
	struct stat named, standard;

	return path_is_standard(path) ||
	       (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
		same_inode(&named, &standard) && !S_ISCHR(named.st_mode));
}

const char *recording_path(const char *path)
{
	struct stat status;

	return path								      ?:
		       fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) ? "-" :
											"perf.data";
}

/* `folder` is relative to `input`. */
static bool folder_holds(const char *input, const char *folder, const char *prefix,
			 const struct stat *file)
{
	AUTO_FREE char *path = text_format("%s/%s", input, folder);
	DIR *entries = path ? opendir(path) : NULL;
	bool found = false;
	struct stat status;

	if (!entries)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(entries));)
		found = text_after(entry->d_name, prefix) &&
			fstatat(dirfd(entries), entry->d_name, &status, 0) == 0 &&
			same_inode(&status, file);
	closedir(entries);
	return found;
}

/* A recording that is a directory has the files data and data.N, and perhaps a kcore_dir. */
static bool is_part_of(const char *path, const char *input)
{
	struct stat written, read;

	if (path_is_standard(path) ? fstat(STDOUT_FILENO, &written) : stat(path, &written))
		return false;
	if (!S_ISREG(written.st_mode) || stat(input, &read) != 0)
		return false;
	return same_inode(&written, &read) || folder_holds(input, ".", "data", &written) ||
	       folder_holds(input, "kcore_dir", "", &written);
}

struct error *result_file_check(const char *path, const char *input)
{
	if (!input || !is_part_of(path, input))
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "will not write to %s: it is being read",
				    path_is_standard(path) ? "stdout" : path),
			  OUTPUT_ANOTHER_PLACE);
}

struct error *result_file_check_command(const char *path, char *const *words)
{
	struct stat status;

	if (!words[0])
		return NULL;
	TRY(result_file_check(path, program_path(words[0])));
	for (char *const *word = words + 1; *word && !path_is_standard(path); word++) {
		if (stat(*word, &status) == 0 && S_ISREG(status.st_mode))
			TRY(result_file_check(path, *word));
	}
	return NULL;
}

/* NULL if no file will move. */
static char *old_path(const char *recording)
{
	AUTO_FREE char *real = path_is_standard(recording) ? NULL : realpath(recording, NULL);

	return real ? text_format("%s.old", real) : NULL;
}

struct error *result_file_check_recording(const char *path, const char *input)
{
	AUTO_FREE char *old = old_path(path);

	TRY(result_file_check(path, input));
	if (!old || !input || !is_part_of(old, input))
		return NULL;
	return error_hint(error_new(ERROR_USAGE,
				    "the previous %s would move onto %s, which is being read", path,
				    input),
			  "give the recording another name");
}

struct error *result_file_check_apart(const char *first, bool is_recording, const char *second)
{
	AUTO_FREE char *old = is_recording ? old_path(first) : NULL;

	if (path_is_standard(first) || path_is_standard(second) ||
	    !(paths_collide(first, second) || (old && paths_collide(old, second))))
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "two results would go to %s", second),
			  "give each a file of its own");
}
