#include "cli/common/message.h"

#include "base/escape.h"
#include "base/text.h"

/* Lines after the first are indented, so that none can pass for a message of its own. */
static void paragraph_write(struct output *output, const char *label, const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy;

	output_text(output, label);
	if (!copy)
		output_format(output, "%s\n", error_no_memory()->message);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		output_repeat(output, ' ', line == copy ? 0 : (ptrdiff_t)strlen(label));
		escape_terminal(output, line);
		output_char(output, '\n');
	}
}

static void report(const char *label, const char *message, const char *hint)
{
	AUTO_OUTPUT struct output output = output_to(STDERR_FILENO, "stderr");

	paragraph_write(&output, label, message);
	if (hint)
		paragraph_write(&output, "  hint: ", hint);
	error_free(output_flush(&output));
}

void message_error(struct error *error)
{
	if (error)
		report("tacho: ", error->message, error->hint);
	error_free(error);
}

void message_notes(struct notes *notes)
{
	notes_sort(notes);
	for (; notes->reported < notes->list.count; notes->reported++)
		report("tacho: ", notes->list.items[notes->reported].message,
		       notes->list.items[notes->reported].hint);
}

void message_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *line = text_format_list(format, arguments);
	va_end(arguments);
	if (line)
		report("", line, NULL);
}

bool colour_wanted(int fd)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fd) && !(refusal && *refusal) && !(terminal && text_equal(terminal, "dumb"));
}

bool colour_chosen(const char *when, bool by_default)
{
	return !when || text_equal(when, "auto") ? by_default : text_equal(when, "always");
}
