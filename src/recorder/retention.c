#include "recorder/retention.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/vector.h"
#include "perfdata/format.h"

enum { TIME_DIGITS = 16 };

struct finished_file {
	char name[NAME_MAX + 1];
	uint64_t time, size;
};

struct finished_files {
	VECTOR(struct finished_file) list;
	uint64_t size;
};

static char *name_with_time(const char *path, uint64_t wall_time)
{
	time_t seconds = (time_t)(wall_time / SECOND);
	char text[32] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(text, sizeof(text), "%Y%m%d%H%M%S", &local);
	return text_format("%s.%s%02u", path, text,
			   (unsigned)(wall_time % SECOND / (10 * MILLISECOND)));
}

/* Two files finished within a hundredth of a second must not share a name. */
struct error *series_name_file(int folder, const char *path, uint64_t wall_time, char **result)
{
	for (;; wall_time += 10 * MILLISECOND) {
		AUTO_FREE char *name = name_with_time(path, wall_time);

		TRY_ALLOCATE(name);
		if (faccessat(folder, text_base_name(name), F_OK, 0) == 0)
			continue;
		if (renameat(folder, text_base_name(path), folder, text_base_name(name)) != 0)
			return error_system(errno, "cannot rename %s to %s", path, name);
		*result = TAKE(name);
		return NULL;
	}
}

static bool name_is_of_series(const char *name, const char *path)
{
	const char *rest = text_after(name, text_base_name(path));

	return rest && rest[0] == '.' && strlen(rest + 1) == TIME_DIGITS &&
	       strspn(rest + 1, "0123456789") == TIME_DIGITS;
}

static bool is_recording(int folder, const char *name)
{
	AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	uint64_t magic = 0;

	return fd >= 0 && read(fd, &magic, sizeof(magic)) > 0 && magic == FILE_MAGIC;
}

/* Names are in local time, which repeats an hour each year, so they only break ties. */
static int file_compare(const void *left, const void *right)
{
	const struct finished_file *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: strcmp(a->name, b->name);
}

static struct error *files_list(int folder, const char *path, struct finished_files *files)
{
	AUTO_CLOSE int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	struct error *error = NULL;
	struct stat status;

	if (!listing)
		return error_system(errno, "cannot list the folder of %s", path);
	fd_take(&fd);
	for (const struct dirent *entry; !error && (entry = readdir(listing));) {
		if (!name_is_of_series(entry->d_name, path) ||
		    fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
		    !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
		    !is_recording(folder, entry->d_name))
			continue;
		struct finished_file file = { .time = time_from_timespec(status.st_mtim),
					      .size = (uint64_t)status.st_size };

		snprintf(file.name, sizeof(file.name), "%s", entry->d_name);
		files->size += file.size;
		error = vector_push(&files->list, file);
	}
	closedir(listing);
	vector_sort(&files->list, file_compare);
	return error;
}

/* A file system may count a removed file as free only later, so it is asked only once. */
static uint64_t space_lacking(int folder, uint64_t min_free)
{
	struct statvfs system;

	if (!min_free || fstatvfs(folder, &system) != 0 || system.f_blocks == 0)
		return 0;
	min_free = MIN(min_free, (uint64_t)system.f_blocks * system.f_frsize / 8);
	return min_free - MIN(min_free, (uint64_t)system.f_bavail * system.f_frsize);
}

struct error *series_trim(int folder, const char *path, const struct retention *limits,
			  const char *spared)
{
	uint64_t now = clock_read(CLOCK_REALTIME),
		 lacking = space_lacking(folder, limits->min_free) ?: limits->is_full;
	AUTO_VECTOR struct finished_files files = { 0 };

	if (!limits->max_files && !limits->max_age && !limits->max_size && !lacking)
		return NULL;
	TRY(files_list(folder, path, &files));
	size_t count = files.list.count;

	vector_each(file, &files.list) {
		bool is_too_old = limits->max_age && now - MIN(file->time, now) > limits->max_age;

		if (!is_too_old && !lacking && count <= (limits->max_files ?: SIZE_MAX) &&
		    files.size <= (limits->max_size ?: UINT64_MAX))
			break;
		if (spared && text_equal(file->name, text_base_name(spared)))
			continue;
		if (unlinkat(folder, file->name, 0) == 0)
			lacking -= MIN(lacking, file->size);
		files.size -= file->size;
		count--;
	}
	return NULL;
}
