/*
 * Names a few addresses from the start of a list such as /proc/kallsyms. The kernel formats each
 * line as it is read, which takes most of a short recording's time, and cannot skip any. But its
 * own symbols come first and in order, so the list need not be read past the highest address that
 * is asked for. One thread at a time.
 */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "symbols/kernel/kallsyms.h"

/* All zeros has read nothing. */
struct kallsyms_head {
	FILE *stream;
	struct output text; /* whole lines */
	struct arena names;
	unsigned lookups;
};

/*
 * Gives what kallsyms_find() would in the whole list, with a name that lasts as long as the head.
 * False if it takes the whole list to tell, or if so many were asked for that it would be faster.
 */
bool kallsyms_head_find(struct kallsyms_head *head, const char *path, uint64_t address,
			struct symbol *symbol);
/* Reads the rest of the list, and hands all its text over to an empty output. */
MUST_CHECK struct error *kallsyms_head_finish(struct kallsyms_head *head, const char *path,
					      struct output *text);
void kallsyms_head_free(struct kallsyms_head *head);
