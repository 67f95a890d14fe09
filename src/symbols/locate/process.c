#include "symbols/locate/process.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/safe_path.h"
#include "base/text.h"

static void folder_close(DIR *folder)
{
	if (folder)
		closedir(folder);
}
DEFINE_CLEANUP(DIR, folder_close)

/* The next entry that is a number, or -1. */
static int32_t folder_next_number(DIR *folder)
{
	uint64_t number;

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (text_to_u64(entry->d_name, &number))
			return (int32_t)number;
	return -1;
}

static bool is_our_own(const struct stat *theirs, const char *our_path)
{
	struct stat ours;

	return stat(our_path, &ours) == 0 && same_inode(theirs, &ours);
}

static bool view_through(int32_t tid, struct process_view *view)
{
	struct stat root, mounts;
	struct path path;

	snprintf(view->root, sizeof(view->root), "/proc/%d/root", tid);
	if (tid <= 0 || stat(view->root, &root) != 0)
		return false;
	view->tid = tid;
	view->is_foreign = !is_our_own(&root, "/") ||
			   stat(path_format(&path, "/proc/%d/ns/mnt", tid), &mounts) != 0 ||
			   !is_our_own(&mounts, "/proc/self/ns/mnt");
	return true;
}

struct process_view process_view_of(int32_t pid, int32_t tid)
{
	struct process_view view = { 0 };
	struct path path;

	if (view_through(pid, &view) || view_through(tid, &view))
		return view;

	AUTO(folder_close) DIR *threads = opendir(path_format(&path, "/proc/%d/task", pid));

	while ((tid = folder_next_number(threads)) >= 0)
		if (view_through(tid, &view))
			return view;
	return (struct process_view){ 0 };
}

/* The field of /proc/PID/stat with that number in proc(5), from the third on; or NULL. */
static const char *stat_field(int32_t pid, int number, struct output *fields)
{
	enum { NAME_FIELD = 2 };
	struct path path;

	if (!fields->size &&
	    error_discard(file_read(path_format(&path, "/proc/%d/stat", pid), 1 << 16, fields)))
		return NULL;

	const char *at = strrchr(output_string(fields), ')');

	for (int field = NAME_FIELD; at && field < number; field++)
		at = strchr(at + 1, ' ');
	return at ? at + 1 : NULL;
}

/* /proc may hide other users' processes, which kill() does not. */
bool process_is_gone(int32_t pid)
{
	enum { STATE_FIELD = 3, THREADS_FIELD = 20 };
	AUTO_OUTPUT struct output fields = { 0 };

	if (kill(pid, 0) != 0)
		return errno == ESRCH;

	/* A main thread stays a zombie for as long as the others run. */
	const char *threads = stat_field(pid, THREADS_FIELD, &fields);

	return threads && strtol(threads, NULL, 10) <= 1 &&
	       *stat_field(pid, STATE_FIELD, &fields) == 'Z';
}

int32_t process_inner_pid(int32_t pid)
{
	AUTO_OUTPUT struct output status = { 0 };
	struct path path;

	if (error_discard(file_read(path_format(&path, "/proc/%d/status", pid), 1 << 20, &status)))
		return pid;

	const char *line = strstr(output_string(&status), "\nNStgid:\t");

	if (!line)
		return pid;

	const char *last = memrchr(line, '\t', strcspn(line + 1, "\n"));

	return last ? (int32_t)strtol(last, NULL, 10) : pid;
}

uint64_t process_start_time(int32_t pid)
{
	enum { START_FIELD = 22 };
	AUTO_OUTPUT struct output fields = { 0 };
	const char *at = stat_field(pid, START_FIELD, &fields);

	if (!at)
		return 0;

	uint64_t since_boot = strtoull(at, NULL, 10) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));

	return clock_read(CLOCK_REALTIME) - clock_read(CLOCK_BOOTTIME) + since_boot;
}

size_t process_read_memory(int32_t pid, uint64_t address, void *copy, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's */
	struct iovec ours = { copy, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(pid, &ours, 1, &theirs, 1, 0);

	/* The main thread may have exited, and taken its hold on the memory with it. */
	if (got < 0 && errno == ESRCH && (pid = process_view_of(pid, 0).tid))
		got = process_vm_readv(pid, &ours, 1, &theirs, 1, 0);
	return (size_t)MAX(got, 0);
}

void neighbours_add(struct neighbours *neighbours, int32_t pid)
{
	for (size_t i = 0; i < COUNT_OF(neighbours->pids); i++)
		if (neighbours->pids[i] == pid)
			return;
	/* The first of a container tends to live longest, so only the dead make way. */
	for (size_t i = 0; i < COUNT_OF(neighbours->pids); i++) {
		struct process_view view;

		if (!view_through(neighbours->pids[i], &view)) {
			neighbours->pids[i] = pid;
			return;
		}
	}
}

/* Without the privilege for map_files, this is the only way to a memfd or a deleted library. */
static bool try_fds(const struct build_match *match, int32_t tid, struct lookup_result *result)
{
	struct path path, target;
	AUTO(folder_close) DIR *fds = opendir(path_format(&path, "/proc/%d/fd", tid));

	for (int32_t number; (number = folder_next_number(fds)) >= 0;) {
		ssize_t length = readlink(path_format(&path, "/proc/%d/fd/%d", tid, number),
					  target.text, sizeof(target.text) - 1);

		target.text[MAX(length, 0)] = '\0';
		if (text_after(target.text, match->path) &&
		    build_match_try(match, path.text, true, result))
			return true;
	}
	return false;
}

/* These links may lead to any file by now, so they count only if the mapping can tell. */
static bool try_held(const struct build_match *match, int32_t tid, struct lookup_result *result)
{
	const struct object_mapping *mapping = match->mapping;
	struct lookup_result held = { .gap = NAME_NO_FILE };
	struct path path;

	if (mapping->inode == 0 && match->build_id.size == 0)
		return false;
	path_format(&path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
		    mapping->start + mapping->size);
	if (!build_match_try(match, path.text, true, &held) &&
	    !build_match_try(match, path_format(&path, "/proc/%d/exe", tid), true, &held) &&
	    !try_fds(match, tid, &held))
		return false;
	*result = held;
	return true;
}

struct lookup_result process_find_file(const struct build_match *match,
				       const struct process_view *view,
				       const struct neighbours *neighbours)
{
	struct lookup_result result = { .gap = NAME_NO_FILE };
	struct path path;

	if (match->path[0] != '/')
		return result;
	if (view->is_foreign &&
	    build_match_try(match, path_format(&path, "%s%s", view->root, match->path), false,
			    &result))
		return result;
	if (build_match_try(match, match->path, false, &result) ||
	    (view->tid && try_held(match, view->tid, &result)))
		return result;
	for (size_t i = 0; i < COUNT_OF(neighbours->pids) && !result.elf; i++)
		if (neighbours->pids[i] && (match->mapping->inode || match->build_id.size))
			build_match_try(match,
					path_format(&path, "/proc/%d/root%s", neighbours->pids[i],
						    match->path),
					false, &result);
	return result;
}
