#include "perfdata/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "base/text.h"

ssize_t disk_read(int fd, uint64_t offset, void *into, size_t min, size_t size)
{
	size_t done = 0;

	while (done < min) {
		char *at = (char *)into + done;
		ssize_t count = offset == DISK_STREAM ?
					read(fd, at, size - done) :
					pread(fd, at, size - done, (off_t)(offset + done));

		if (count == 0)
			break;
		if (count > 0)
			done += (size_t)count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

int disk_write(int fd, uint64_t offset, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done));

		if (count >= 0)
			done += (size_t)count;
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}

/* /var/tmp comes before /tmp, which is often memory. */
struct error *disk_open_scratch(int *fd)
{
	const char *const folders[] = { secure_getenv("TMPDIR"), "/var/tmp", "/tmp" };

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		if (!folders[i] || !*folders[i])
			continue;
		AUTO_FREE char *path = text_format("%s/tacho-XXXXXX", folders[i]);
		TRY_ALLOCATE(path);
		*fd = mkostemp(path, O_CLOEXEC);
		if (*fd >= 0) {
			unlink(path);
			return NULL;
		}
	}
	return error_hint(error_system(errno, "cannot make a temporary file"),
			  "set TMPDIR to a folder that you can write to");
}
