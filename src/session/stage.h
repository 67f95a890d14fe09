/*
 * A stage takes items in and gives items out: it may pass them on, drop them, or add its own. A
 * session pulls its items through its stages, in the order in which they were added, so whatever
 * reads the session has their results. The session's owner only.
 */
#pragma once

#include "session/session.h"

/* The session takes the stage. Call it before the first item. */
void session_add_stage(struct session *session, struct stage *stage);
MUST_CHECK struct error *stage_input(struct stage *stage, const struct item **item);

/* The thread's task now, which may be later than the current item. */
MUST_CHECK struct error *session_find_task(struct session *session, int32_t pid, int32_t tid,
					   const struct task **task);
/*
 * Gives a frame of that task a location in this session, by its address. Of its old location,
 * which may be an earlier generation's, only `is_return` and `cut` are read.
 */
MUST_CHECK struct error *session_carry_frame(struct session *session, const struct task *task,
					     uint64_t time, struct frame *frame);
