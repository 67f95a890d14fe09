#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"

enum { FIRST_READ = 4096 };

struct error *file_read(const char *path, size_t limit, struct output *into)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t start = into->size;

	if (fd < 0)
		return error_system(errno, "cannot open '%s'", path);
	while (into->size - start <= limit) {
		size_t step = MAX(into->size - start, FIRST_READ);
		char *space = output_claim(into, step);

		TRY_ALLOCATE(space);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, space, step));
		into->size -= step - (size_t)MAX(got, 0);
		if (got < 0)
			return error_system(errno, "cannot read '%s'", path);
		if (got == 0)
			return NULL;
	}
	return error_new(ERROR_FAILED, "cannot read '%s': it is larger than the limit of %zu bytes",
			 path, limit);
}

PRINTF_LIKE(3, 0)
static bool read_line(char *text, size_t size, const char *path_format, va_list arguments)
{
	char path[PATH_MAX];

	text[0] = '\0';
	if (vsnprintf(path, sizeof(path), path_format, arguments) >= (int)sizeof(path)) {
		errno = ENAMETOOLONG;
		return false;
	}
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t length = TEMP_FAILURE_RETRY(read(fd, text, size - 1));
	if (length < 0)
		return false;
	while (length > 0 && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	return true;
}

bool file_read_line(char *text, size_t size, const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	bool found = read_line(text, size, path_format, arguments);
	va_end(arguments);
	return found;
}

bool file_read_integer(int64_t *value, const char *path_format, ...)
{
	char text[32];
	va_list arguments;

	va_start(arguments, path_format);
	bool found = read_line(text, sizeof(text), path_format, arguments);
	va_end(arguments);
	if (!found || text_to_i64(text, value))
		return found;
	errno = EINVAL;
	return false;
}

/* sendfile() and copy_file_range() refuse an fd that appends. */
int file_copy(int from, int to)
{
	enum { CHUNK = 256 << 10 };
	AUTO_FREE char *chunk = malloc(CHUNK);
	int number = chunk ? 0 : ENOMEM;

	for (off_t done = 0, size = 1; !number && size; done += size) {
		size = pread(from, chunk, CHUNK, done);
		number = size < 0 ? errno : file_write_all(to, chunk, (size_t)size);
	}
	return number;
}
