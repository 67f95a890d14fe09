/*
 * A launched command. It is forked first and held, so that events can be opened on it, and runs its
 * program only when released. If the launch is freed before that, the program never runs.
 * One thread.
 */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

struct launch_options {
	char *const *words; /* NULL follows the last; the first is looked up in PATH */
	const char *const *environment; /* NAME=VALUE to add, up to a NULL; may be NULL */
	bool null_input; /* stdin is /dev/null */
	bool null_output; /* stdout and stderr are /dev/null */
	bool output_to_error; /* stdout is stderr, for when ours carries a recording */
	int inherited; /* a close-on-exec fd that the program keeps; 0 for none */
	/* The program's settings, where the caller has changed its own. NULL to inherit them. */
	const sigset_t *signal_mask;
	const sigset_t *default_signals;
	const sigset_t *ignored_signals;
	const struct rlimit *fd_limit;
};

struct launch_result {
	int status; /* as a shell gives it: the program's own, 128+N, 127 or 126 */
	int signal; /* the one that killed it, or 0 */
	struct rusage usage; /* ru_maxrss is at least what the fork held before its exec */
};

struct launch;

MUST_CHECK struct error *launch_prepare(const struct launch_options *options,
					struct launch **launch);
int launch_pid(const struct launch *launch);
/* Returns once the program has replaced the fork. If it could not, the result is 127 or 126. */
MUST_CHECK struct error *launch_release(struct launch *launch);
/* NULL while the command runs. It never blocks, and reaps a command that has ended. */
const struct launch_result *launch_result(struct launch *launch);
/* Does nothing once the command has been reaped. */
void launch_signal(struct launch *launch, int signal);
/* A command that was released and still runs is left to run. */
void launch_free(struct launch *launch);
DEFINE_CLEANUP(struct launch, launch_free)
