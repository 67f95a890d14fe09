/* From the texts of the commands to the words that are executed. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Whether the text is anything but the name of a program and plain arguments. */
bool words_need_shell(const char *text);
/* The words end with NULL, and live in the arena. */
MUST_CHECK struct error *words_make(struct arena *arena, const char *text, bool through_shell,
				    char ***words);
