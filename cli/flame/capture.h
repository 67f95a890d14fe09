/* Records a command for `flame`, into a file that is removed afterwards unless it is wanted. */
#pragma once

#include "cli/command.h"

/* As typed, for `record` to judge; NULL if not given. */
struct flame_capture_options {
	const char *frequency, *call_graph, *kept_path;
};

/* Start as all zeros. */
struct flame_capture {
	char *path; /* of the recording */
	char *folder; /* NULL if the recording is kept */
};

/* Runs the invocation's operands and sets its status. `events` may be NULL. */
MUST_CHECK struct error *flame_capture_run(struct flame_capture *capture,
					   const struct flame_capture_options *options,
					   const char *events, struct invocation *invocation);
void flame_capture_free(struct flame_capture *capture);
