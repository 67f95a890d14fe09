#include "base/notes.h"

#include "base/text.h"

static bool notes_contain(const struct notes *notes, const char *message)
{
	vector_each(note, &notes->list) {
		if (text_equal(note->message, message))
			return true;
	}
	return false;
}

void notes_add(struct notes *notes, const char *hint, const char *format, ...)
{
	va_list arguments;

	if (!notes)
		return;
	va_start(arguments, format);
	AUTO_FREE char *message = text_format_list(format, arguments);
	va_end(arguments);
	if (!message || notes_contain(notes, message) ||
	    error_discard(vector_extend(&notes->list, notes->list.count + 1)))
		return;
	*vector_last(&notes->list) = (struct note){ TAKE(message), hint ? strdup(hint) : NULL };
}

void notes_add_error(struct notes *notes, struct error *error)
{
	if (error)
		notes_add(notes, error->hint, "%s", error->message);
	error_free(error);
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
	vector_each(note, &more->list)
		notes_add(notes, note->hint, "%s", note->message);
}

void notes_free(struct notes *notes)
{
	vector_each(note, &notes->list) {
		free(note->message);
		free(note->hint);
	}
	vector_free(&notes->list);
	notes->reported = 0;
}
