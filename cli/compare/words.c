#include "cli/compare/words.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t"

static bool program_exists(const char *name, int length)
{
	const char *folder = getenv("PATH");
	char path[PATH_MAX];

	for (; folder && *folder; folder += *folder == ':') {
		int folder_length = (int)strcspn(folder, ":");

		snprintf(path, sizeof(path), "%.*s/%.*s", folder_length, folder, length, name);
		if (folder_length && access(path, X_OK) == 0)
			return true;
		folder += folder_length;
	}
	return false;
}

/* A first word that names no program is one of the shell's own, or an assignment. */
bool words_need_shell(const char *text)
{
	const char *first = text + strspn(text, BLANKS);
	size_t length = strcspn(first, BLANKS);

	if (strpbrk(text, "|&;<>()$`\\\"'*?[#~\n") || memchr(first, '=', length))
		return true;
	return !memchr(first, '/', length) && !program_exists(first, (int)length);
}

struct error *words_make(struct arena *arena, const char *text, bool through_shell, char ***words)
{
	char *copy = arena_text(arena, text), *rest;
	size_t count = 0;

	TRY_ALLOCATE(copy);
	if (through_shell) {
		char *shell[] = { "/bin/sh", "-c", copy, NULL };

		TRY_ALLOCATE(*words = arena_copy(arena, shell, sizeof(shell)));
		return NULL;
	}
	TRY_ALLOCATE(*words = arena_allocate(arena, strlen(text) / 2 + 2, sizeof(**words)));
	for (char *word = strtok_r(copy, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
		(*words)[count++] = word;
	return NULL;
}
