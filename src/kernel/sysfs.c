#include "kernel/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

const char *sysfs_root(void)
{
	const char *root = secure_getenv("SYSFS_PATH");

	return root && *root ? root : "/sys";
}

/* A path that does not fit becomes empty, which names no file. */
PRINTF_LIKE(2, 0)
static void path_build(char path[static PATH_MAX], const char *format, va_list arguments)
{
	size_t root = (size_t)snprintf(path, PATH_MAX, "%s/", sysfs_root());

	if (root >= PATH_MAX ||
	    (size_t)vsnprintf(path + root, PATH_MAX - root, format, arguments) >= PATH_MAX - root)
		path[0] = '\0';
}

#define PATH_FROM_ARGUMENTS(path, format)             \
	do {                                          \
		va_list arguments_;                   \
		va_start(arguments_, format);         \
		path_build(path, format, arguments_); \
		va_end(arguments_);                   \
	} while (0)

bool sysfs_read_line(char *text, size_t size, const char *path_format, ...)
{
	char path[PATH_MAX];

	PATH_FROM_ARGUMENTS(path, path_format);
	return file_read_line(text, size, "%s", path);
}

bool sysfs_read_integer(int64_t *value, const char *path_format, ...)
{
	char path[PATH_MAX];

	PATH_FROM_ARGUMENTS(path, path_format);
	return file_read_integer(value, "%s", path);
}

bool sysfs_exists(const char *path_format, ...)
{
	char path[PATH_MAX];

	PATH_FROM_ARGUMENTS(path, path_format);
	return access(path, F_OK) == 0;
}

struct error *sysfs_read_numbers(struct number_set *set, const char *path_format, ...)
{
	char path[PATH_MAX], list[16384];

	PATH_FROM_ARGUMENTS(path, path_format);
	if (!file_read_line(list, sizeof(list), "%s", path))
		return errno == ENOENT ? NULL : error_system(errno, "cannot read %s", path);

	struct error *error = number_set_parse(set, list);

	return error ? error_prefix(error, "%s", path) : NULL;
}

struct error *sysfs_list(struct folder_names *folder, const char *path_format, ...)
{
	char path[PATH_MAX];

	PATH_FROM_ARGUMENTS(path, path_format);
	return folder_names_read(folder, AT_FDCWD, path);
}

static int names_compare(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static struct error *names_collect(struct folder_names *folder, DIR *stream)
{
	for (const struct dirent *entry; (entry = readdir(stream));) {
		const char *name;

		if (entry->d_name[0] == '.')
			continue;
		TRY_ALLOCATE(name = arena_text(&folder->arena, entry->d_name));
		TRY(vector_push(&folder->names, name));
	}
	vector_sort(&folder->names, names_compare);
	return NULL;
}

struct error *folder_names_read(struct folder_names *folder, int base, const char *path)
{
	AUTO_CLOSE int fd = openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return NULL;

	DIR *stream = fd < 0 ? NULL : fdopendir(fd);

	if (!stream)
		return error_system(errno, "cannot list %s", path);
	fd_take(&fd);

	struct error *error = names_collect(folder, stream);

	closedir(stream);
	return error;
}

void folder_names_free(struct folder_names *folder)
{
	vector_free(&folder->names);
	arena_free(&folder->arena);
}
