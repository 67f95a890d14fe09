/* Scripts with perf's Python handlers, run by the system's python3 in a process of its own. */
#pragma once

#include "cli/common/command.h"
#include "cli/common/input.h"

/* Feeds the script every sample, and sets the invocation's status to the interpreter's. */
MUST_CHECK struct error *python_run(struct input *input, const char *script,
				    struct invocation *invocation);
/* Writes perf-script.py, with a handler for each of the recording's tracepoints. */
MUST_CHECK struct error *python_generate(const struct recording *recording, const char *language);
