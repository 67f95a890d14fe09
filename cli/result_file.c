#include "cli/result_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

struct error *result_file_open(struct result_file *result, const char *path)
{
	if (path_is_standard(path)) {
		*result = (struct result_file){ output_to(STDOUT_FILENO, "stdout") };
		return NULL;
	}
	int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	bool is_new = descriptor >= 0;
	if (!is_new && errno == EEXIST)
		descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (descriptor < 0)
		return error_hint(error_system(errno, "cannot write %s", path),
				  "name another file with -o");
	*result = (struct result_file){ output_to(descriptor, path), path, is_new };
	return NULL;
}

struct error *result_file_begin(struct result_file *result)
{
	int descriptor = result->output.descriptor;
	struct stat status;

	signal(SIGPIPE, SIG_IGN);
	result->is_unused = false;
	if (result->path && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
	    ftruncate(descriptor, 0) < 0)
		return error_system(errno, "cannot write %s", result->path);
	return NULL;
}

struct error *result_file_finish(struct result_file *result, struct error *error)
{
	error = error_first(error, output_flush(&result->output));
	if (!error || error->number != EPIPE)
		return error;
	error_free(error);
	return NULL;
}

void result_file_close(struct result_file *result)
{
	output_free(&result->output);
	if (result->is_unused)
		unlink(result->path);
	if (result->path)
		close(result->output.descriptor);
}

struct error *result_file_check(const char *path, const char *recording)
{
	struct stat written, read;

	if (path_is_standard(path) || stat(path, &written) < 0 || stat(recording, &read) < 0 ||
	    written.st_dev != read.st_dev || written.st_ino != read.st_ino)
		return NULL;
	return error_hint(error_new(ERROR_USAGE, "%s is the recording that is being read", path),
			  "name another file with -o");
}
