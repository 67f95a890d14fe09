/* The threads and processes of a recording, as of the last record applied. The owner only. */
#pragma once

#include "base/clock.h"
#include "base/interner.h"
#include "session/address_space.h"
#include "session/command_index.h"
#include "session/state.h"

struct process {
	int32_t pid;
	struct address_space space;
	uint32_t layout; /* changes whenever an address comes to mean other code than it did */
	uint64_t time; /* of its fork or last exec */
	const char *name; /* of its main thread, or NULL */
	const char *command_line;
	uint64_t command_since; /* unless 0, its command line has not been read yet */
	/* The dso of its JIT code, or NULL. After a fork it is the parent's, as of `jit_time`. */
	struct dso_state *jit;
	bool jit_is_parents;
	uint64_t jit_time;
	uint64_t runtime_address; /* in the code of its language runtime; 0 if it has none */

	/* For gaps in the sideband: see doubt.h and gaps.h. */
	int32_t parent_pid;
	bool is_forked; /* and has not been seen to exec */
	bool has_child_that_execs;
	bool unloads; /* it has put one file's code where another's was */
	uint64_t unloads_since; /* when the oldest such code had been mapped */
	uint32_t gaps_seen;
	bool awaits_proc;
	struct output found; /* records for what /proc showed at `found_at` */
	uint64_t found_at;

	size_t threads, living_threads; /* threads that refer to the process */
};

struct thread {
	int32_t tid;
	struct process *process;
	const char *name; /* or NULL */
	const struct task *task; /* the thread's latest task */
	bool has_exited;
	uint64_t exit_time;
	uint64_t missing_since; /* unless 0, when it was found gone with no exit record */
};

/* A thread is sampled for a moment after its exit record, so this many exited threads are kept. */
#define DEAD_THREADS_KEPT 1024
/* A new generation keeps the threads that exited within this time. */
#define DEAD_THREAD_TIME (20 * MILLISECOND)

/* Start as { .session = session }. */
struct threads {
	struct session *session;
	uint32_t lineages, layouts; /* the last that were given out */
	struct id_map thread_by_tid, process_by_pid; /* indexes in `slots` */
	VECTOR(void *) slots;
	VECTOR(uint32_t) free_slots;
	int32_t dead[DEAD_THREADS_KEPT];
	uint64_t exits;
	struct command_index commands;
	struct interner names;
	struct arena arena;
};

/* Makes the thread if it is new. The pointer lasts until the next fork or exit is applied. */
MUST_CHECK struct error *threads_find(struct threads *threads, int32_t pid, int32_t tid,
				      uint64_t time, struct thread **thread);
MUST_CHECK struct error *threads_task(struct threads *threads, struct thread *thread,
				      const struct task **task);

/* NULL if the process is not known. */
struct process *threads_process(const struct threads *threads, int32_t pid);

MUST_CHECK struct error *threads_rename(struct threads *threads, const struct comm_record *comm,
					uint64_t time);
/*
 * A fork that is `described` was synthesized for an existing task: the child's mappings will
 * follow.
 */
MUST_CHECK struct error *threads_fork(struct threads *threads, const struct task_record *fork,
				      uint64_t time, bool described);
void threads_exit(struct threads *threads, int32_t tid, uint64_t time);

/* The one copy of the text that lasts as long as the threads do. NULL gives NULL. */
MUST_CHECK struct error *threads_intern(struct threads *threads, const char *text,
					const char **interned);
/* To visit every thread, in no order: each index below the capacity gives one, or NULL. */
size_t threads_capacity(const struct threads *threads);
struct thread *threads_at(const struct threads *threads, size_t index);
void threads_free(struct threads *threads);
