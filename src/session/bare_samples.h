/*
 * A short way through a file's session, for a query that reads only samples' fields and tasks. It
 * takes records straight from the source, with no batch, no address space and no worker.
 */
#pragma once

#include "session/session.h"

/*
 * From now on a sample may have no frames. With `owner_counts_samples` it may have no location
 * either; without, session_locate() works for the kernel's addresses. It is for a session of one
 * file, with no stage yet.
 */
MUST_CHECK struct error *session_skip_code(struct session *session);
