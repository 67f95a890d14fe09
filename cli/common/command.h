/* What a command is, and the exit statuses that all of them share. */
#pragma once

#include "cli/common/options.h"
#include "kernel/cmdline.h"

enum exit_status {
	EXIT_OK = 0,
	EXIT_FAILED = 1,
	EXIT_DAMAGED = 2,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
	EXIT_SIGNAL_BASE = 128,
	EXIT_USAGE = 129,
};

/* One run of a command. */
struct invocation {
	struct operands operands;
	char **command_line; /* tacho's own, as typed */
	/*
	 * The exit status, for the command to set when it is a launched program's. If it is left at
	 * 0 and the command gives an error, the error's kind decides.
	 */
	int status;
	int signal; /* unless 0, tacho ends by it, so that the shell which ran it stops too */
};

/*
 * For a recording's header: tacho's command line, less the launched command's arguments that the
 * policy leaves out. NULL ends the array, which the caller frees; NULL if memory runs out.
 */
char **invocation_stored_words(const struct invocation *invocation, enum cmdline_policy policy);

enum operand_use {
	OPERANDS_NONE,
	OPERANDS_WORDS, /* options may come before or after them */
	OPERANDS_COMMAND, /* the first one ends the options */
};

struct command {
	const char *name;
	const char *summary; /* one line, lower case first */
	const char *usage; /* what follows "tacho NAME"; a line for each form */
	const char *description; /* paragraphs, split by an empty line, for help and the manual */
	const struct option_table *tables;
	enum operand_use operands;
	/* The tables fill a copy of these, or of zeros if this is NULL. */
	const void *default_settings;
	size_t settings_size;
	/* main() prints the error, if there is one. */
	struct error *(*run)(void *settings, struct invocation *invocation);
	/* Frees what parsing put in the settings, whether or not run() was called. May be NULL. */
	void (*free_settings)(void *settings);
	/*
	 * Or NULL. The first operand then chooses one of these, each named "NAME WORD", and it is
	 * run in place of run(). Options before that operand are handed to it. NULL ends the list.
	 * If there is a run() too, only the whole WORD, before any option, chooses one.
	 */
	const struct command *const *subcommands;
};

/* In the order that help shows them; NULL ends the list. */
extern const struct command *const commands[];

const struct command *command_find(const char *name);
