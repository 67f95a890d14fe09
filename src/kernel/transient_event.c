#include "kernel/transient_event.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/text.h"
#include "kernel/tracefs.h"

/* "probe_" is how perf's systems of probes in programs begin. */
#define USER_SYSTEM "probe_tacho_transient"
#define KERNEL_SYSTEM "tacho_transient"

enum { RETRY_MS = 20, MAX_RETRIES = 3000 };

static void fds_close_from(int first)
{
	struct rlimit limit = { 0 };

	/* Linux has had close_range() since 5.9. */
	if (syscall(SYS_close_range, first, ~0U, 0) != 0)
		getrlimit(RLIMIT_NOFILE, &limit);
	for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur; fd++)
		close((int)fd);
}

/* Runs in the child of a process that may have threads, so it makes only system calls. */
_Noreturn static void keeper_run(int pipe, int list, const char *removal)
{
	char byte;

	/* What kills tacho by its name or its process group must not reach the keeper. */
	setsid();
	prctl(PR_SET_NAME, "probe-keeper");
	list = fcntl(list, F_DUPFD, 2);
	if (dup2(pipe, 0) < 0 || dup2(list, 1) < 0 || chdir("/") != 0)
		_exit(1);
	fds_close_from(2);
	pid_t orphan = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (orphan)
		_exit(orphan < 0);
	while (read(0, &byte, 1) < 0 && errno == EINTR)
		continue;
	/* A dying process closes its fds one by one, and an open event cannot be removed. */
	for (int i = 0; write(1, removal, strlen(removal)) < 0 && errno == EBUSY && i < MAX_RETRIES;
	     i++)
		poll(NULL, 0, RETRY_MS);
	_exit(0);
}

static struct error *keeper_start(struct transient_event *event)
{
	char removal[sizeof(event->system) + sizeof(event->name) + 4];
	sigset_t all, before;
	int ends[2], status = 0;

	snprintf(removal, sizeof(removal), "-:%s/%s\n", event->system, event->name);
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_system(errno, "cannot make a pipe");
	event->keeper = ends[1];
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t child = fork();
	int failure = errno;
	if (child == 0)
		keeper_run(ends[0], event->list, removal);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(ends[0]);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (child < 0 || status)
		return error_system(child < 0 ? failure : EAGAIN,
				    "cannot start the process that will remove the probe");
	return NULL;
}

bool dynamic_site_is_transient(const struct dynamic_site *site)
{
	return text_equal(site->system, USER_SYSTEM) || text_equal(site->system, KERNEL_SYSTEM);
}

/* For when a keeper died with its owner, as when a whole cgroup is killed. */
static struct error *orphans_remove(const struct transient_event *event, const char *prefix)
{
	AUTO_OUTPUT struct output text = { 0 };
	struct dynamic_site site;
	char *rest;

	TRY(dynamic_list_read(event->list, &text, &rest));
	while (dynamic_site_next(&rest, &site)) {
		const char *owner = text_after(site.name, prefix);
		pid_t pid = owner ? (pid_t)strtol(owner, NULL, 10) : 0;

		if (dynamic_site_is_transient(&site) && pid > 0 && kill(pid, 0) != 0 &&
		    errno == ESRCH)
			error_discard(dynamic_event_remove(event->list, site.system, site.name));
	}
	return NULL;
}

static struct error *event_define(const struct probe_definition *definition,
				  struct transient_event *event)
{
	AUTO_CLOSE int root = -1;
	struct stat namespace = { 0 };
	char prefix[24];
	uint64_t unique;

	TRY(dynamic_list_open(definition->in_kernel, &event->list));
	if (getrandom(&unique, sizeof(unique), 0) < 0)
		return error_system(errno, "cannot make up a name for the probe");
	/* A pid means something only in its namespace. */
	stat("/proc/self/ns/pid", &namespace);
	snprintf(prefix, sizeof(prefix), "p%" PRIx64 "_", (uint64_t) namespace.st_ino);
	snprintf(event->system, sizeof(event->system), "%s",
		 definition->in_kernel ? KERNEL_SYSTEM : USER_SYSTEM);
	snprintf(event->name, sizeof(event->name), "%s%d_%" PRIx64, prefix, getpid(), unique);
	TRY(orphans_remove(event, prefix));
	TRY(keeper_start(event));
	TRY(dynamic_event_add(event->list, definition, event->system, event->name));
	TRY(tracefs_open(&root));
	return tracefs_tracepoint_id(root, event->system, event->name, &event->id);
}

struct error *transient_event_add(const struct probe_definition *definition,
				  struct transient_event *event)
{
	*event = (struct transient_event){ .list = -1, .keeper = -1 };

	struct error *error = event_define(definition, event);

	if (error)
		transient_event_release(event);
	return error;
}

void transient_event_release(struct transient_event *event)
{
	if (event->keeper >= 0)
		error_discard(dynamic_event_remove(event->list, event->system, event->name));
	cleanup_close(&event->keeper);
	cleanup_close(&event->list);
}
