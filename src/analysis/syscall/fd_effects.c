/* The constants that are used here are the same on x86-64 and arm64. */
#include "analysis/syscall/fd_effects.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "base/text.h"

enum { MAX_NAME = 1024 };

void fds_follow_start(struct traced_process *process, const struct syscall *syscall,
		      const uint64_t *values)
{
	uint32_t first = (uint32_t)values[0], second = (uint32_t)values[1];

	switch (syscall->effect) {
	case FD_CLOSES:
	case FD_CONNECTS:
		fd_names_forget(process, first, first);
		break;
	case FD_CLOSES_RANGE:
		fd_names_forget(process, first, second);
		break;
	case FD_REPLACES:
		fd_names_forget(process, second, second);
		break;
	case FD_CONTROLS:
		if (first < process->fds.count && (second == F_SETFD || second == FIOCLEX))
			process->fds.items[first].survives_exec = false;
		break;
	case FD_MAY_SHARE:
		process->hides_fds |= (first & (CLONE_FILES | CLONE_THREAD)) == CLONE_FILES;
		break;
	case FD_ESCAPES:
		process->hides_fds = true;
		break;
	default:
		break;
	}
}

static struct error *opened_follow(struct traced_process *process, const struct syscall *syscall,
				   const uint64_t *values, const char *const *texts, int32_t fd)
{
	bool has_folder = text_after(syscall->name, "openat") != NULL;
	const char *path = texts[has_folder];
	AUTO_FREE char *name = NULL;

	if (path && (!has_folder || *path == '/' || (int32_t)values[0] == AT_FDCWD))
		TRY_ALLOCATE(name = strdup(path));
	else if (path && texts[0] && strlen(texts[0]) < MAX_NAME &&
		 !text_ends_with(texts[0], "..."))
		TRY_ALLOCATE(name = text_format("%s/%s", texts[0], path));
	return fd_name_set(process, fd, (struct fd_name){ name });
}

struct error *fds_follow_end(struct traced_process *process, const struct syscall *syscall,
			     const uint64_t *values, const char *const *texts, const char *peer,
			     int64_t result)
{
	struct fd_name copy = { (char *)texts[0] };

	if (syscall->effect == FD_CONNECTS && (result == 0 || result == -EINPROGRESS))
		return fd_name_set(process, (int32_t)values[0], (struct fd_name){ (char *)peer });
	if (result < 0 || syscall->effect == FD_UNCHANGED)
		return NULL;
	if (syscall->effect == FD_OPENS)
		return opened_follow(process, syscall, values, texts, (int32_t)result);
	if (syscall->effect == FD_DUPLICATES || syscall->effect == FD_REPLACES) {
		copy.survives_exec = text_equal(syscall->name, "dup3") ?
					     !(values[2] & O_CLOEXEC) :
					     (int32_t)values[0] != result;
		return fd_name_set(process, (int32_t)result, copy);
	}
	if (syscall->effect == FD_CONTROLS && text_equal(syscall->name, "fcntl") &&
	    ((uint32_t)values[1] == F_DUPFD || (uint32_t)values[1] == F_DUPFD_CLOEXEC))
		return fd_name_set(process, (int32_t)result, copy);
	return NULL;
}
