/*
 * A session that is given its tasks and locations with their names, and so has no source and reads
 * no binary. Views, and all of symbolize.h but names_keep(), work on it; session.h does not.
 *
 * Each addition copies its model and the model's strings, and sets the id. Equal models give the
 * same result. One thread.
 */
#pragma once

#include "session/state.h"

/* The bytes of a function's other names, without the empty one that ends them. */
static inline size_t function_other_names_size(const struct function *function)
{
	size_t size = 0;

	function_other_names_each(name, function)
		size += strlen(name) + 1;
	return size;
}

/* The recording must outlast the session. */
MUST_CHECK struct error *named_session_open(const struct recording *recording,
					    struct session **session);

MUST_CHECK struct error *named_session_add_task(struct session *session, struct task model,
						const struct task **task);
/* `kind` is NULL for a dso that has no object. */
MUST_CHECK struct error *named_session_add_dso(struct session *session, struct dso model,
					       const enum object_kind *kind,
					       struct build_id build_id, const struct dso **dso);
/* What these two refer to must have been added. */
MUST_CHECK struct error *named_session_add_function(struct session *session, struct function model,
						    const struct function **function);
MUST_CHECK struct error *named_session_add_location(struct session *session, struct location model,
						    struct source_frames source,
						    const struct location **location);
/* What variable_locate() gives from now on; may be NULL. */
void named_session_set_variable(struct session *session, const struct location *variable);

void named_session_close(struct session *session);
DEFINE_CLEANUP(struct session, named_session_close)
