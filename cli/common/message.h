/* Every message of tacho's own goes to stderr through here, as text and nothing else. */
#pragma once

#include "base/notes.h"

/* "tacho: MESSAGE", and the hint on a line below it. Frees the error; accepts NULL. */
void message_error(struct error *error);
/* The notes that have not been printed yet, in the same form. */
void message_notes(struct notes *notes);
/* One line as it is given, for the messages whose wording is perf's. */
PRINTF_LIKE(1, 2)
void message_line(const char *format, ...);

/* Whether output to the fd may be coloured: it is a terminal, and NO_COLOR is not set. */
bool colour_wanted(int fd);
/* `when` is "always", "never", "auto" or NULL; the last two give `by_default`. */
bool colour_chosen(const char *when, bool by_default);
