#include "kernel/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/text.h"

#define USUAL_PLACE "/sys/kernel/tracing"

const char *tracefs_mount_point(void)
{
	static const char *const places[] = { USUAL_PLACE, "/sys/kernel/debug/tracing" };
	const char *chosen = secure_getenv("TRACEFS_PATH");

	if (chosen && *chosen)
		return chosen;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		struct statfs filesystem;

		if (statfs(places[i], &filesystem) == 0 && filesystem.f_type == TRACEFS_MAGIC)
			return places[i];
	}
	return NULL;
}

/* Writable, for probes. Needs Linux 5.2 and CAP_SYS_ADMIN. Gives -1 on failure. */
static int mount_detached(void)
{
	AUTO_CLOSE int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
}

static struct error *error_with_fix(struct error *error)
{
	const char *place = tracefs_mount_point();

	if (error->kind != ERROR_PERMISSION || !place)
		return error;
	return error_hint(error,
			  "run as root, or open tracefs to your group: "
			  "sudo mount -o remount,mode=750,gid=$(id -g) %s",
			  place);
}

struct error *tracefs_open(int *root)
{
	const char *place = tracefs_mount_point();

	*root = place ? open(place, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : mount_detached();
	if (*root >= 0)
		return NULL;
	if (place)
		return error_with_fix(error_system(errno, "cannot read tracefs at %s", place));
	return error_hint(error_new(ERROR_UNSUPPORTED, "tracefs is not mounted"),
			  "mount it: sudo mount -t tracefs nodev " USUAL_PLACE);
}

/* Files here report a size of 0, so each is read until it ends. Gives 0 or an errno. */
static int contents_append(int root, const char *path, struct output *into)
{
	AUTO_CLOSE int fd = openat(root, path, O_RDONLY | O_CLOEXEC);
	char chunk[4096];
	ssize_t size;

	if (fd < 0)
		return errno == ENOTDIR ? ENOENT : errno;
	while ((size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0)
		output_bytes(into, chunk, (size_t)size);
	return size < 0 ? errno : into->failure;
}

struct error *tracefs_read(int root, struct output *into, const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	AUTO_FREE char *path = text_format_list(path_format, arguments);
	va_end(arguments);
	TRY_ALLOCATE(path);

	int failure = contents_append(root, path, into);

	return failure ? error_with_fix(error_system(failure, "cannot read tracefs's %s", path)) :
			 NULL;
}

struct error *tracefs_tracepoint_id(int root, const char *system, const char *name, uint64_t *id)
{
	AUTO_OUTPUT struct output text = { 0 };

	TRY(tracefs_read(root, &text, "events/%s/%s/id", system, name));
	if (text.size && text.data[text.size - 1] == '\n')
		text.size--;
	if (!text_to_u64(output_string(&text), id))
		return error_new(ERROR_FAILED, "the id of %s:%s is not a number", system, name);
	return NULL;
}

static struct error *folder_read(struct folder_names *folder, int root, const char *path)
{
	struct error *error = folder_names_read(folder, root, path);

	return error ? error_with_fix(error_prefix(error, "tracefs")) : NULL;
}

static struct error *system_match(int root, const char *system, const char *pattern,
				  struct folder_names *matches)
{
	AUTO_FOLDER_NAMES struct folder_names folder = { 0 };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "events/%s", system);
	TRY(folder_read(&folder, root, path));
	vector_each(name, &folder.names) {
		const char *match;

		snprintf(path, sizeof(path), "events/%s/%s/id", system, *name);
		if (fnmatch(pattern, *name, 0) != 0 || faccessat(root, path, F_OK, 0) != 0)
			continue;
		TRY_ALLOCATE(match = arena_format(&matches->arena, "%s:%s", system, *name));
		TRY(vector_push(&matches->names, match));
	}
	return NULL;
}

struct error *tracefs_match(int root, const char *system, const char *name,
			    struct folder_names *matches)
{
	AUTO_FOLDER_NAMES struct folder_names systems = { 0 };

	TRY(folder_read(&systems, root, "events"));
	vector_each(candidate, &systems.names) {
		if (fnmatch(system, *candidate, 0) == 0)
			TRY(system_match(root, *candidate, name, matches));
	}
	return NULL;
}
