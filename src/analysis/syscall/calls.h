/*
 * Makes system calls of the samples of raw_syscalls. A text is given for an argument only if the
 * kernel supplied it during that very call, if it was copied before the thread could run on, or if
 * it is a literal: no memory is read afterwards, when it may hold another.
 */
#pragma once

#include "analysis/pairing.h"
#include "analysis/syscall/call.h"
#include "analysis/syscall/tracees.h"

/* The name of the events that are opened only for what they tell about arguments. */
#define ARGUMENT_EVENT_NAME "syscall_arguments"

enum call_event_role {
	CALL_OTHER,
	CALL_ENTER,
	CALL_EXIT,
	CALL_STRINGS,
	CALL_SOCKET,
	CALL_MEMORY,
	CALL_STACK
};

struct call_event {
	enum call_event_role role;
	struct tracepoint format;
	const struct tracepoint_field *number, *values;
};

/* Start with all zeros but for the first three. */
struct calls {
	const struct syscall_table *table;
	bool pairs; /* otherwise raw_syscalls are events like any other */
	bool names_fds; /* every call that changes an fd or a mapping is seen */

	VECTOR(struct call_event) events; /* as in the recording */
	bool has_calls;
	struct session *session; /* of the current item */
	struct pairing pairing;
	struct tracees tracees;
	struct call call;
	uint32_t unended_position;
	int32_t exited_tid;
	uint64_t calls_32_bit, late_copies;
};

MUST_CHECK struct error *calls_open(struct calls *calls, const struct recording *recording);
/* For every item. Gives the chosen call that is over with it, or NULL. */
MUST_CHECK struct error *calls_add(struct calls *calls, struct session *session,
				   const struct item *item, const struct call **call);
/* After the last item: each chosen call that is still in progress, and then NULL. */
const struct call *calls_next_unended(struct calls *calls);
void calls_describe(const struct calls *calls, struct notes *notes);
void calls_free(struct calls *calls);
