/*
 * The kind of a wait, from the sample of the switch that began it: the kernel's frames say what the
 * thread waits in, and a futex's operation is still in its registers. The session's owner only.
 */
#pragma once

#include "session/stages/held_stack.h"
#include "wire/wait.h"

/* All zeros is empty. It holds for one generation. */
struct wait_kinds {
	VECTOR(uint8_t) by_location;
};

/* With `is_poll`, the kind is WAIT_OTHER: it depends on fds that the sample does not show. */
MUST_CHECK struct error *wait_kinds_find(struct wait_kinds *kinds, struct session *session,
					 const struct held_stack *stack,
					 const uint64_t arguments[static 3],
					 struct wait_facts *facts, bool *is_poll);

enum { KNOWN_POLLS = 8 };

/* What a thread's last polls from different places were for. All zeros is empty. It outlasts a
 * generation. */
struct poll_kinds {
	uint32_t places[KNOWN_POLLS];
	uint8_t kinds[KNOWN_POLLS];
	uint8_t next;
};

void poll_kinds_set(struct poll_kinds *polls, const struct held_stack *stack, enum wait_kind kind);
/* WAIT_OTHER if no poll from that place is known. */
enum wait_kind poll_kinds_get(const struct poll_kinds *polls, const struct held_stack *stack);
