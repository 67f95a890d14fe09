/* Which words of a command line may be stored or shared. Any argument could be a password. */
#pragma once

#include "base/output.h"

enum cmdline_policy {
	CMDLINES_FILES, /* the program's name, and the arguments that name an existing file */
	CMDLINES_ALL,
	CMDLINES_NONE, /* no arguments */
};

/* For an argument of a command that starts in this process's working directory. */
bool cmdline_keeps(enum cmdline_policy policy, const char *argument);
/* Appends such a command's program and the arguments that are kept, with spaces between. */
void cmdline_write(enum cmdline_policy policy, const char *const *words, size_t count,
		   struct output *into);
/*
 * The same for a running process, whose files are looked for from its own working directory and
 * root. False if /proc shows no words.
 */
bool cmdline_of_process(enum cmdline_policy policy, int pid, struct output *into);
