/* Takes the names of tasks that a filter left out from the notes that a recorder stored. */
#pragma once

#include "session/session.h"

/*
 * A note names a task in single quotes. Each such name that only tasks without a kept sample have
 * becomes '[filtered]'. `is_kept` goes by task id, and may be shorter than the session's tasks.
 */
MUST_CHECK struct error *notes_redact(struct notes *notes, const struct session *session,
				      const bool *is_kept, size_t count);
