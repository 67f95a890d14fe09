#include "capture/sample/wait_events.h"

#include "kernel/permissions.h"

/* FUTEX_WAKE and FUTEX_UNLOCK_PI, each also with FUTEX_PRIVATE_FLAG. */
#define RELEASE_FILTER "op == 1 || op == 129 || op == 7 || op == 135"

/* A kernel may be built without the tracepoint, and a container may hide tracefs. */
static bool tracepoint_add(struct event_list *events, struct catalogue *catalogue, const char *name)
{
	return permissions_read().perfmon &&
	       !error_discard(event_list_parse(events, catalogue, name));
}

struct error *wait_events_add(struct event_list *events, struct catalogue *catalogue,
			      bool overwrites, bool with_holders)
{
	TRY(event_list_parse(events, catalogue, "context-switches"));
	vector_last(&events->events)->role = ROLE_OFF_CPU;
	/* A task's event gets the wake-ups that the task causes; on older kernels, also its own. */
	if (overwrites || !tracepoint_add(events, catalogue, "sched:sched_waking"))
		TRY(event_list_parse(events, catalogue, "dummy:u"));
	vector_last(&events->events)->role = ROLE_RUNNABLE;
	if (overwrites || !with_holders ||
	    !tracepoint_add(events, catalogue, "syscalls:sys_enter_futex"))
		return NULL;
	vector_last(&events->events)->role = ROLE_LOCK_HELD;
	return event_list_add_filter(events, RELEASE_FILTER);
}
