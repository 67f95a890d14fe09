/*
 * What the user should know although the work went on: a fallback, a loss, a CPU that left.
 * Code below the command line adds notes; the command line prints them. One thread.
 */
#pragma once

#include "base/vector.h"

/* Recordings store these numbers. */
enum note_kind {
	NOTE_INCOMPLETE, /* a part of the result is missing or in doubt: names, stacks, lines */
	NOTE_LOSS, /* samples, records or runs are missing, so the figures themselves are off */
	NOTE_FALLBACK, /* the request was met in another way */
	NOTE_UNCOUNTED, /* why an event or a metric has no value, which its row shows */
	NOTE_INFO,
	NOTE_KIND_COUNT,
};

/* No note has the last, which is for filtering out all of them. */
enum note_level { LEVEL_INFO, LEVEL_NOTICE, LEVEL_WARNING, LEVEL_SERIOUS, LEVEL_SILENT };

struct note {
	enum note_kind kind;
	char *message; /* in the style of an error's */
	char *hint; /* the fix, or NULL */
};

/* All zeros is an empty list. */
struct notes {
	VECTOR(struct note) list;
	size_t reported; /* how many of them the owner has shown */
};

#define AUTO_NOTES CLEANUP(notes_free)

/*
 * A message that is already in the list is not added again. With NULL for `notes`, or when memory
 * runs out, nothing is added.
 */
PRINTF_LIKE(4, 5)
void notes_add_as(struct notes *notes, enum note_kind kind, const char *hint, const char *format,
		  ...);
#define notes_add(notes, ...) notes_add_as(notes, NOTE_INCOMPLETE, __VA_ARGS__)
/* Turns a failure that has a way round it into a note, and frees it. Accepts NULL. */
void notes_add_error(struct notes *notes, struct error *error);
void notes_add_all(struct notes *notes, const struct notes *more);
/* Takes back the note with that message, unless it has been reported. Accepts NULL. */
void notes_remove(struct notes *notes, const char *message);
enum note_level note_level(const struct note *note);
/* The first of the highest level. The list must not be empty. */
const struct note *notes_most_serious(const struct notes *notes);
/* Puts the most serious first among the notes not yet reported; equals keep their order. */
void notes_sort(struct notes *notes);
/* Removes the notes below that level which are not yet reported. */
void notes_filter(struct notes *notes, enum note_level min_level);
void notes_free(struct notes *notes);
