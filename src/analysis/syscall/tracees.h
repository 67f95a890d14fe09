/*
 * The living threads and processes of a trace, and what their fds are known to name. It holds
 * nothing of a session. All zeros is empty.
 */
#pragma once

#include "analysis/syscall/literals.h"

struct fd_name {
	char *name; /* or NULL */
	uint64_t since; /* it is not known to have held before this time */
	bool survives_exec;
};

struct traced_process {
	int32_t pid;
	uint32_t thread_count;
	bool is_32_bit; /* its calls have other numbers */
	bool hides_fds; /* they can change unseen, so none is named */
	VECTOR(struct fd_name) fds;
	struct literals literals;
};

/* Where a text begins in its thread's `texts`, plus 1; or 0. */
struct call_texts {
	uint32_t arguments[6]; /* the kernel's strings, literals and the names of fds */
	uint32_t copies[6]; /* from the thread's memory */
	uint32_t peer, tcp_address;
	uint32_t stack, stack_size; /* its top, as the call began */
	bool is_tcp;
	bool was_late; /* the thread may have run on before its memory was read */
	unsigned cuts; /* a bit for each of `arguments` that is only the start of its string */
	uint64_t addresses[6]; /* that the strings were read from */
	uint64_t copied_at;
};

struct traced_thread {
	int32_t tid;
	struct traced_process *process;
	char name[32];
	bool was_dropped; /* its call in progress, at a loss */
	/* What is known about the arguments of that call. */
	struct output texts;
	struct call_texts at;
};

struct by_id {
	struct id_map places;
	VECTOR(int32_t *) items; /* each points to a struct that begins with its id */
};

struct tracees {
	bool sees_mappings; /* all of them, so that literals can be told */
	struct by_id threads, processes;
};

/* Adds the thread if it is new. It lasts until tracee_remove(). */
MUST_CHECK struct error *tracee_get(struct tracees *tracees, int32_t pid, int32_t tid,
				    struct traced_thread **thread);
struct traced_thread *tracee_find(const struct tracees *tracees, int32_t tid);
void tracee_remove(struct tracees *tracees, int32_t tid);
/* Follows forks, execs and mappings. */
MUST_CHECK struct error *tracees_observe(struct tracees *tracees, const struct record *record);
/* After a loss, no fd and no mapping is known any more. */
void tracees_forget(struct tracees *tracees);
void tracees_free(struct tracees *tracees);

/* Or NULL. */
const char *fd_name_at(const struct traced_process *process, int32_t fd, uint64_t time);
/* Copies the name. NULL forgets the fd. */
MUST_CHECK struct error *fd_name_set(struct traced_process *process, int32_t fd,
				     struct fd_name named);
void fd_names_forget(struct traced_process *process, uint32_t first, uint32_t last);
