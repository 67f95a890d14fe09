#include "kernel/permissions.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/file.h"

/* For the files of /proc and /sys and the binaries that are open for a moment. */
enum { FDS_SPARE = 16 };

static uint64_t effective_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct words[2] = { 0 };

	syscall(SYS_capget, &header, words);
	return (uint64_t)words[1].effective << 32 | words[0].effective;
}

/* The initial namespace maps every id to itself. */
static bool in_user_namespace(void)
{
	char map[128];

	return file_read_line(map, sizeof(map), "/proc/self/uid_map") && !strstr(map, "4294967295");
}

struct permissions permissions_read(void)
{
	bool user_namespace = in_user_namespace();
	uint64_t held = user_namespace ? 0 : effective_capabilities();

	return (struct permissions){
		.paranoid = (int)kernel_setting("perf_event_paranoid", PARANOID_UNKNOWN),
		.perfmon = (held >> CAPABILITY_PERFMON | held >> CAP_SYS_ADMIN) & 1,
		.admin = held >> CAP_SYS_ADMIN & 1,
		.ptrace = held >> CAP_SYS_PTRACE & 1,
		.syslog = held >> CAP_SYSLOG & 1,
		.lock_memory = held >> CAP_IPC_LOCK & 1,
		.user_namespace = user_namespace,
		.seccomp = prctl(PR_GET_SECCOMP) > 0,
	};
}

int64_t kernel_setting(const char *name, int64_t otherwise)
{
	int64_t value;

	return file_read_integer(&value, "/proc/sys/kernel/%s", name) ? value : otherwise;
}

void fds_make_room(size_t more)
{
	struct rlimit limit;
	size_t lacking = more + FDS_SPARE;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= limit.rlim_max)
		return;
	/* The kernel allocates the lowest free fd, so free ones are found soonest from the top. */
	for (int fd = (int)MIN(limit.rlim_cur, INT_MAX); lacking && fd-- > 0;)
		lacking -= fcntl(fd, F_GETFD) < 0;
	if (!lacking)
		return;
	limit.rlim_cur += MIN(lacking, limit.rlim_max - limit.rlim_cur);
	setrlimit(RLIMIT_NOFILE, &limit);
}

void fds_raise_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level holds one fd while the next is tried. */
bool fds_are_left(size_t count)
{
	if (!count)
		return true;
	AUTO_CLOSE int fd = eventfd(0, EFD_CLOEXEC);
	return fd >= 0 && fds_are_left(count - 1);
}

uint64_t fds_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur;
}

/* Listing /proc/self/fd would itself need an fd. */
uint64_t fds_in_use(void)
{
	uint64_t limit = fds_limit(), count = 0;

	for (uint64_t fd = 0; fd < limit; fd++)
		count += fcntl((int)fd, F_GETFD) >= 0;
	return count;
}
