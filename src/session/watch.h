/*
 * The processes whose stacks cannot be had from a copy alone, and the walk of such a stack through
 * the process's memory. The session's owner says which they are, and keeps their address spaces up
 * to date; the prompt readers, on any thread, walk.
 */
#pragma once

#include <pthread.h>

#include "runtime/runtime.h"
#include "session/process_tracker.h"

struct watch {
	pthread_rwlock_t lock; /* a reader holds it for a whole walk */
	const struct unwind_arch *arch;
	struct function_registry *functions;
	bool keeps_interpreter;
	VECTOR(struct watched) processes;
	struct id_map by_pid;
	uint64_t generation;
	struct notes problems; /* of the runtimes that have been closed */
};

/* One reader's own caches. */
struct watch_walker;

/* These are the owner's. NULL when memory runs out. */
struct watch *watch_new(const struct unwind_arch *arch, struct function_registry *functions,
			bool keeps_interpreter);
MUST_CHECK struct error *watch_add(struct watch *watch, const struct process *process);
/* Follows the tracker, and drops the processes that have exited. */
MUST_CHECK struct error *watch_update(struct watch *watch, const struct process_tracker *tracker);
/* The tracker is a new generation's. No walk refers to the old one once this has returned. */
MUST_CHECK struct error *watch_rotate(struct watch *watch, const struct process_tracker *tracker);
/* Says which runtimes could not be read, and why. */
void watch_add_notes(const struct watch *watch, struct notes *notes);
/* No walk may be in progress. */
void watch_free(struct watch *watch);

struct watch_walker *watch_walker_new(void);
/* If the sample's process is watched, appends a struct prompt_chain of its frames in user space. */
void watch_walk(struct watch *watch, struct watch_walker *walker, const struct sample *sample,
		struct walk_memory *memory, struct output *chain);
/* Any thread's. It changes whenever a walk of the process may give other frames. */
uint32_t watch_layout(struct watch *watch, int32_t pid);
void watch_walker_free(struct watch_walker *walker);
