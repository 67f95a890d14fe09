/* Names for the fds that were open before the trace began. */
#pragma once

#include "analysis/syscall/tracees.h"

/*
 * Call it once tracing is on. A name holds from the moment at which it was read, unless the trace
 * shows a close of that fd, even an earlier one.
 */
MUST_CHECK struct error *open_fds_read(struct tracees *tracees, int32_t pid);
/* For a launched command, which inherits tacho's standard streams. */
MUST_CHECK struct error *open_fds_inherit(struct tracees *tracees, int32_t pid,
					  bool output_to_error);
