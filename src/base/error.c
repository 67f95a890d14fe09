#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const struct error no_memory = {
	.kind = ERROR_NO_MEMORY,
	.number = ENOMEM,
	.message = "out of memory",
	.hint = "free some memory, or raise the limit that 'ulimit -v' shows",
};

struct error *error_no_memory(void)
{
	return (struct error *)&no_memory;
}

/* Takes the message, which is NULL if it could not be made. */
static struct error *error_make(enum error_kind kind, int number, char *message)
{
	struct error *error = message ? malloc(sizeof(*error)) : NULL;

	if (!error) {
		free(message);
		return error_no_memory();
	}
	*error = (struct error){ .kind = kind, .number = number, .message = message };
	return error;
}

struct error *error_new(enum error_kind kind, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *message = text_format_list(format, arguments);
	va_end(arguments);
	return error_make(kind, 0, message);
}

static enum error_kind kind_of_errno(int number)
{
	switch (number) {
	case EACCES:
	case EPERM:
		return ERROR_PERMISSION;
	case ENOSYS:
	case EOPNOTSUPP:
		return ERROR_UNSUPPORTED;
	case ENOMEM:
		return ERROR_NO_MEMORY;
	default:
		return ERROR_FAILED;
	}
}

struct error *error_system(int number, const char *format, ...)
{
	va_list arguments;
	char buffer[128];

	va_start(arguments, format);
	AUTO_FREE char *what = text_format_list(format, arguments);
	va_end(arguments);
	if (!what)
		return error_no_memory();
	const char *why = strerror_r(number, buffer, sizeof(buffer));
	return error_make(kind_of_errno(number), number, text_format("%s: %s", what, why));
}

/* Keeps the old text if the new one could not be made. */
static void text_replace(const char **field, const char *text)
{
	if (!text)
		return;
	free((char *)*field);
	*field = text;
}

struct error *error_hint(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (error == &no_memory)
		return error;
	va_start(arguments, format);
	text_replace(&error->hint, text_format_list(format, arguments));
	va_end(arguments);
	return error;
}

struct error *error_prefix(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (error == &no_memory)
		return error;
	va_start(arguments, format);
	AUTO_FREE char *prefix = text_format_list(format, arguments);
	va_end(arguments);
	if (prefix)
		text_replace(&error->message, text_format("%s: %s", prefix, error->message));
	return error;
}

struct error *error_append(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (error == &no_memory)
		return error;
	va_start(arguments, format);
	AUTO_FREE char *more = text_format_list(format, arguments);
	va_end(arguments);
	if (more)
		text_replace(&error->message, text_format("%s%s", error->message, more));
	return error;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}

void error_free(struct error *error)
{
	if (!error || error == &no_memory)
		return;
	free((char *)error->message);
	free((char *)error->hint);
	free(error);
}
