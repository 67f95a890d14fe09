/* Records for `flame`, into a file that is removed afterwards unless it is wanted. */
#pragma once

#include "cli/common/command.h"
#include "kernel/cmdline.h"

/* The values as typed; NULL if not given. */
struct flame_capture_options {
	const char *frequency, *call_graph, *pids, *cmdlines;
	const char *more; /* any other options, with blanks between the words */
	bool all_cpus;
	const char *kept_path;
};

/* Start as all zeros, but for the first four. */
struct flame_capture {
	const struct flame_capture_options *options;
	const char *events; /* or NULL */
	bool needs_cpus; /* in each sample */
	bool needs_stdout; /* so the command's goes to stderr */

	enum cmdline_policy cmdlines; /* as the options chose */
	char *path; /* of the recording */
	char *folder; /* NULL if the recording is kept */
};

/* Records the options' target or the invocation's operands, and sets the invocation's status. */
MUST_CHECK struct error *flame_capture_run(struct flame_capture *capture,
					   struct invocation *invocation);
/* For a recording that could not be drawn: it may have taken hours. Says where it is. */
void flame_capture_keep(struct flame_capture *capture);
void flame_capture_free(struct flame_capture *capture);
