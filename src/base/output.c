#include "base/output.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

enum { DRAIN_SIZE = 64 * 1024, FORMAT_GUESS = 128 };

int file_write_all(int fd, const void *data, size_t size)
{
	for (const char *at = data; size > 0;) {
		ssize_t written = write(fd, at, size);

		if (written >= 0) {
			at += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return errno;
		}
	}
	return 0;
}

/* With no capacity left, every later write comes to output_make_room() and is dropped there. */
static bool output_fail(struct output *output, int number)
{
	output->failure = number;
	output->size = output->capacity = 0;
	return false;
}

static bool output_drain(struct output *output)
{
	int number = file_write_all(output->fd, output->data, output->size);

	output->size = 0;
	return number == 0 || output_fail(output, number);
}

/* One byte is always kept spare, for output_string() and vsnprintf(). */
bool output_make_room(struct output *output, size_t size)
{
	if (output->failure || (output->name && !output_drain(output)))
		return false;
	if (size < output->capacity - output->size)
		return true;
	if (size > PTRDIFF_MAX / 2)
		return output_fail(output, ENOMEM);
	size_t usual = output->name ? DRAIN_SIZE : MAX(output->capacity * 2, 256);
	size_t capacity = MAX(usual, output->size + size + 1);
	char *data = realloc(output->data, capacity);
	if (!data)
		return output_fail(output, ENOMEM);
	output->data = data;
	output->capacity = capacity;
	return true;
}

void output_uleb(struct output *output, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		output_char(output, (char)(value | 0x80));
	output_char(output, (char)value);
}

void output_repeat(struct output *output, char character, ptrdiff_t count)
{
	char *space = count > 0 ? output_claim(output, (size_t)count) : NULL;

	if (space)
		memset(space, character, (size_t)count);
}

static inline void output_number(struct output *output, uint64_t value, int width, unsigned base)
{
	char digits[20];
	char *first = digits + sizeof(digits);

	do {
		*--first = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	ptrdiff_t length = digits + sizeof(digits) - first;
	output_repeat(output, ' ', width - length);
	output_bytes(output, first, (size_t)length);
}

void output_decimal(struct output *output, uint64_t value, int width)
{
	output_number(output, value, width, 10);
}

void output_signed(struct output *output, int64_t value)
{
	output_repeat(output, '-', value < 0);
	output_decimal(output, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

void output_hex(struct output *output, uint64_t value, int width)
{
	output_number(output, value, width, 16);
}

/* Keeps the text only if it fits in `room` bytes, and gives its length either way. */
PRINTF_LIKE(3, 0)
static size_t output_try_format(struct output *output, size_t room, const char *format,
				va_list arguments)
{
	char *space = output_claim(output, room);

	if (!space)
		return 0;
	locale_t locale = uselocale(text_plain_locale());
	int result = vsnprintf(space, room + 1, format, arguments);
	uselocale(locale);
	size_t length = result < 0 ? 0 : (size_t)result;
	output->size -= length <= room ? room - length : room;
	return length;
}

void output_format(struct output *output, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	size_t length = output_try_format(output, FORMAT_GUESS, format, arguments);
	va_end(arguments);
	if (length <= FORMAT_GUESS)
		return;
	va_start(arguments, format);
	output_try_format(output, length, format, arguments);
	va_end(arguments);
}

const char *output_string(struct output *output)
{
	if (output->capacity == 0)
		return "";
	output->data[output->size] = '\0';
	return output->data;
}

struct error *output_flush(struct output *output)
{
	if (output->name && !output->failure)
		output_drain(output);
	if (!output->failure)
		return NULL;
	if (output->failure == ENOMEM)
		return error_no_memory();
	return error_system(output->failure, "cannot write to %s", output->name);
}

void output_free(struct output *output)
{
	free(output->data);
	output->data = NULL;
	output->size = output->capacity = 0;
}
