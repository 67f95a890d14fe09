/* Records for a command that then shows the result, into a file that goes unless it is wanted. */
#pragma once

#include "cli/common/command.h"
#include "kernel/cmdline.h"

/* The values as typed; NULL if not given. */
struct one_shot_options {
	const char *frequency, *call_graph, *pids, *cmdlines;
	const char *more; /* any other options, with blanks between the words */
	bool all_cpus;
	const char *kept_path;
};

/* -F --record --cmdlines --keep */
extern const struct cli_option one_shot_option_rows[];

/* Start as all zeros, but for the first six. */
struct one_shot {
	const struct one_shot_options *options;
	const char *result; /* the path that the result will go to */
	const char *events; /* or NULL */
	bool needs_cpus; /* in each sample */
	bool is_for_programs; /* the result is: on stdout, it sends the command's output to stderr
			       */
	bool needs_waits; /* --off-cpu, and with -p the children that exist already */

	enum cmdline_policy cmdlines; /* as the options chose */
	char *path; /* of the recording */
	char *folder; /* NULL if the recording is kept */
};

static inline bool one_shot_is_wanted(const struct one_shot_options *options,
				      const struct operands *operands)
{
	return operands->count > 0 || options->pids || options->all_cpus;
}

/* Refuses what does not go together. `input` is the value of -i, or NULL. */
MUST_CHECK struct error *one_shot_check(const struct one_shot_options *options,
					const struct operands *operands, const char *input);
/* Records the options' target or the invocation's operands, and sets the invocation's status. */
MUST_CHECK struct error *one_shot_run(struct one_shot *capture, struct invocation *invocation);
/* Appends what was recorded: the command, or "process 12 during sleep". */
void one_shot_write_title(const struct one_shot *capture, const struct operands *command,
			  struct output *title);
/* For a recording that could not be shown: it may have taken hours. Says where it is. */
void one_shot_keep(struct one_shot *capture);
void one_shot_free(struct one_shot *capture);
