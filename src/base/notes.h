/*
 * What the user should be told although the work went on: a fallback, a loss, a CPU that left.
 * Code below the command line adds notes; the command line prints them. One thread.
 */
#pragma once

#include "base/vector.h"

struct note {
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
PRINTF_LIKE(3, 4)
void notes_add(struct notes *notes, const char *hint, const char *format, ...);
/* Turns a failure that has a way round it into a note, and frees it. Accepts NULL. */
void notes_add_error(struct notes *notes, struct error *error);
void notes_add_all(struct notes *notes, const struct notes *more);
void notes_free(struct notes *notes);
