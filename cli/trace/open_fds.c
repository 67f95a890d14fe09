#include "cli/trace/open_fds.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/sysfs.h"
#include <fcntl.h>

static char *link_read(int32_t pid, int fd, char target[PATH_MAX])
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	ssize_t length = readlink(path, target, PATH_MAX - 1);
	if (length < 0)
		return NULL;
	target[length] = '\0';
	return target;
}

struct error *open_fds_read(struct tracees *tracees, int32_t pid)
{
	AUTO_FOLDER_NAMES struct folder_names fds = { 0 };
	struct traced_thread *thread;
	char path[64], target[PATH_MAX];
	uint64_t fd;

	TRY(tracee_get(tracees, pid, pid, &thread));
	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	error_free(folder_names_read(&fds, AT_FDCWD, path));
	vector_each(number, &fds.names) {
		if (text_to_u64(*number, &fd) && link_read(pid, (int)fd, target))
			TRY(fd_name_set(thread->process, (int32_t)fd,
					(struct fd_name){ target, clock_now() }));
	}
	return NULL;
}

struct error *open_fds_inherit(struct tracees *tracees, int32_t pid, bool output_to_error)
{
	struct traced_thread *thread;
	char target[PATH_MAX];

	TRY(tracee_get(tracees, pid, pid, &thread));
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		int own = fd == STDOUT_FILENO && output_to_error ? STDERR_FILENO : fd;

		TRY(fd_name_set(thread->process, fd,
				(struct fd_name){ link_read(getpid(), own, target),
						  .survives_exec = true }));
	}
	return NULL;
}
