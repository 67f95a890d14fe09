#include "cli/compare/words.h"

#include "base/text.h"
#include <string.h>

#define BLANKS " \t"

/* POSIX's reserved words, and those of its built-in commands that are not also programs. */
#define SHELL_WORDS                                                                             \
	"! { . : alias bg break case cd command continue eval exec exit export fg for getopts " \
	"hash if jobs read readonly return set shift source times trap type ulimit umask "      \
	"unalias unset until wait while"

bool words_need_shell(const char *text)
{
	const char *first = text + strspn(text, BLANKS);
	size_t length = strcspn(first, BLANKS);
	char word[16] = ""; /* longer than any of the shell's */

	memcpy(word, first, MIN(length, sizeof(word) - 1));
	return strpbrk(text, "|&;<>()$`\\\"'*?[#~\n") || memchr(first, '=', length) || !length ||
	       text_is_listed(SHELL_WORDS, ' ', word);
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
