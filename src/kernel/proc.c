#include "kernel/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum {
	PATH_SIZE = 64,
	/* Holds 8,000 tasks. A listing can skip tasks only between two reads. */
	LISTING_SIZE = 256 * 1024,
	KERNEL_THREAD_FLAG = 0x00200000,
};

/* The fields of a stat file after the name, which may itself hold any character. */
static const char *stat_fields(const char *text)
{
	const char *name_end = strrchr(text, ')');

	return name_end && name_end[1] ? name_end + 2 : NULL;
}

static const char *stat_read(int tid, bool is_thread, char *text, size_t size)
{
	bool is_read = is_thread ? file_read_line(text, size, THREAD_FILE "stat", tid, tid) :
				   file_read_line(text, size, "/proc/%d/stat", tid);

	return is_read ? stat_fields(text) : NULL;
}

static char state_of(const char *fields)
{
	return fields ? fields[0] : (char)0;
}

/* Counted from 0, the state. */
static long long stat_field(const char *fields, int index)
{
	for (; fields && index > 0; index--) {
		fields = strchr(fields, ' ');
		fields = fields ? fields + 1 : NULL;
	}
	return fields ? strtoll(fields, NULL, 10) : 0;
}

static long long status_field(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	return line ? strtoll(line + strlen(label), NULL, 10) : -1;
}

static void comm_copy(char comm[static COMM_SIZE], const char *name, size_t length)
{
	memset(comm, 0, COMM_SIZE);
	memcpy(comm, name, MIN(length, COMM_SIZE - 1));
}

bool proc_status(int tid, struct task_status *status)
{
	char stat[256], text[512];
	const char *fields = stat_read(tid, true, stat, sizeof(stat));
	const char *name = strchr(stat, '(');

	if (!fields || !name || !file_read_line(text, sizeof(text), THREAD_FILE "status", tid, tid))
		return false;
	*status = (struct task_status){ .pid = (int)status_field(text, "\nTgid:"),
					.parent_pid = (int)stat_field(fields, 1),
					.uid = (uint32_t)status_field(text, "\nUid:"),
					.state = fields[0],
					.in_kernel = stat_field(fields, 6) & KERNEL_THREAD_FLAG };
	comm_copy(status->comm, name + 1, (size_t)(fields - name - 3));
	return status->pid > 0;
}

bool proc_comm(int tid, char comm[static COMM_SIZE])
{
	char path[PATH_SIZE], name[COMM_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/comm", tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, name, sizeof(name));
	if (length <= 0)
		return false;
	/* Only the last newline is the kernel's. */
	comm_copy(comm, name, (size_t)length - 1);
	return true;
}

char proc_state(int tid)
{
	char text[128];

	return state_of(stat_read(tid, true, text, sizeof(text)));
}

char proc_state_among(int *siblings, int tid)
{
	char path[PATH_SIZE], text[128];

	snprintf(path, sizeof(path), "%d/stat", tid);
	AUTO_CLOSE int fd = openat(*siblings, path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	if (length > 0) {
		text[length] = '\0';
		return state_of(stat_fields(text));
	}
	cleanup_close(&fd);
	cleanup_close(siblings);
	char state = proc_state(tid);
	snprintf(path, sizeof(path), "/proc/%d/task", tid);
	*siblings = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return state;
}

bool proc_has_exited(int id, bool thread)
{
	char text[512];
	const char *fields = stat_read(id, true, text, sizeof(text));

	if (!fields)
		return errno == ENOENT || errno == ESRCH;
	/* A main thread stays a zombie for as long as the others run. */
	return (fields[0] == 'Z' || fields[0] == 'X') && (thread || stat_field(fields, 17) <= 1);
}

uint64_t proc_run_time(int tid)
{
	char text[96];

	return file_read_line(text, sizeof(text), THREAD_FILE "schedstat", tid, tid) ?
		       strtoull(text, NULL, 10) :
		       0;
}

static uint64_t ticks_field(const char *fields, int index)
{
	return (uint64_t)stat_field(fields, index) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

bool proc_add_task_times(int id, bool is_thread, struct cpu_times *times)
{
	enum { USER = 11, SYSTEM, CHILDREN_USER, CHILDREN_SYSTEM };
	char text[512];
	const char *fields = stat_read(id, is_thread, text, sizeof(text));

	times->user +=
		ticks_field(fields, USER) + (is_thread ? 0 : ticks_field(fields, CHILDREN_USER));
	times->system += ticks_field(fields, SYSTEM) +
			 (is_thread ? 0 : ticks_field(fields, CHILDREN_SYSTEM));
	return fields != NULL;
}

bool proc_add_cpu_times(const struct number_set *cpus, struct cpu_times *times)
{
	enum { USER = 1, NICE, SYSTEM, MAX_BYTES = 16 << 20 };
	AUTO_OUTPUT struct output text = { 0 };

	if (error_discard(file_read("/proc/stat", MAX_BYTES, &text)))
		return false;
	for (const char *at = output_string(&text); (at = strstr(at, "\ncpu"));) {
		at += strlen("\ncpu");
		if (cpus->numbers.count && !number_set_has(cpus, (int)stat_field(at, 0)))
			continue;
		times->user += ticks_field(at, USER) + ticks_field(at, NICE);
		times->system += ticks_field(at, SYSTEM);
	}
	return true;
}

static struct error *add_numbered_entries(const char *entries, size_t size, struct number_set *set)
{
	for (size_t at = 0; at < size;) {
		const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
		uint64_t number;

		if (text_to_u64(entry->d_name, &number))
			TRY(number_set_add(set, (int)number));
		at += entry->d_reclen;
	}
	return NULL;
}

static struct error *list_numbers(const char *path, struct number_set *set)
{
	AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return errno == ENOENT || errno == ESRCH ?
			       NULL :
			       error_system(errno, "cannot list %s", path);
	AUTO_FREE char *entries = malloc(LISTING_SIZE);
	TRY_ALLOCATE(entries);
	for (;;) {
		long size = syscall(SYS_getdents64, folder, entries, LISTING_SIZE);

		if (size <= 0)
			return NULL;
		TRY(add_numbered_entries(entries, (size_t)size, set));
	}
}

struct error *proc_processes(uint32_t uid, struct number_set *pids)
{
	AUTO_NUMBER_SET struct number_set all = { 0 };

	if (uid == ANY_USER)
		return list_numbers("/proc", pids);
	TRY(list_numbers("/proc", &all));
	vector_each(pid, &all.numbers) {
		struct task_status status;

		if (proc_status(*pid, &status) && status.uid == uid)
			TRY(number_set_add(pids, *pid));
	}
	return NULL;
}

struct error *proc_threads(int pid, struct number_set *tids)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return list_numbers(path, tids);
}

/* As for any folder, the links are "." and its own name, and one from each subfolder. */
size_t proc_thread_count(int pid)
{
	char path[PATH_SIZE];
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return stat(path, &status) == 0 ? MAX(status.st_nlink, 2) - 2 : 0;
}

struct error *proc_add_descendants(struct number_set *pids)
{
	AUTO_NUMBER_SET struct number_set all = { 0 };
	size_t known;

	TRY(list_numbers("/proc", &all));
	/* A child's number is nearly always higher than its parent's, so two passes do. */
	do {
		known = pids->numbers.count;
		vector_each(pid, &all.numbers) {
			char text[128];
			const char *fields = stat_read(*pid, true, text, sizeof(text));

			if (fields && number_set_has(pids, (int)stat_field(fields, 1)))
				TRY(number_set_add(pids, *pid));
		}
	} while (pids->numbers.count > known);
	return NULL;
}
