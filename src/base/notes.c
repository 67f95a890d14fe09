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

void notes_add_as(struct notes *notes, enum note_kind kind, const char *hint, const char *format,
		  ...)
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
	*vector_last(&notes->list) =
		(struct note){ kind, TAKE(message), hint ? strdup(hint) : NULL };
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
		notes_add_as(notes, note->kind, note->hint, "%s", note->message);
}

enum note_level note_level(const struct note *note)
{
	static const enum note_level levels[NOTE_KIND_COUNT] = {
		[NOTE_LOSS] = LEVEL_SERIOUS,	[NOTE_INCOMPLETE] = LEVEL_WARNING,
		[NOTE_FALLBACK] = LEVEL_NOTICE, [NOTE_UNCOUNTED] = LEVEL_NOTICE,
		[NOTE_INFO] = LEVEL_INFO,
	};

	return levels[note->kind];
}

const struct note *notes_most_serious(const struct notes *notes)
{
	const struct note *worst = notes->list.items;

	vector_each(note, &notes->list) {
		if (note_level(note) > note_level(worst))
			worst = note;
	}
	return worst;
}

void notes_sort(struct notes *notes)
{
	for (size_t i = notes->reported; i < notes->list.count; i++) {
		struct note *items = notes->list.items, note = items[i];
		size_t at = i;

		for (; at > notes->reported && note_level(&items[at - 1]) < note_level(&note); at--)
			items[at] = items[at - 1];
		items[at] = note;
	}
}

static void note_free(struct note *note)
{
	free(note->message);
	free(note->hint);
}

void notes_remove(struct notes *notes, const char *message)
{
	if (!notes)
		return;
	size_t kept = notes->reported;

	for (size_t i = kept; i < notes->list.count; i++) {
		if (text_equal(notes->list.items[i].message, message))
			note_free(&notes->list.items[i]);
		else
			notes->list.items[kept++] = notes->list.items[i];
	}
	notes->list.count = kept;
}

void notes_filter(struct notes *notes, enum note_level min_level)
{
	notes_sort(notes);
	for (; notes->list.count > notes->reported &&
	       note_level(vector_last(&notes->list)) < min_level;
	     notes->list.count--)
		note_free(vector_last(&notes->list));
}

void notes_free(struct notes *notes)
{
	vector_each(note, &notes->list)
		note_free(note);
	vector_free(&notes->list);
	notes->reported = 0;
}
