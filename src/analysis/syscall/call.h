/* One system call of one thread. */
#pragma once

#include "analysis/syscall/table.h"

/* Valid until the next calls_add() or calls_next_unended(). */
struct call {
	const struct syscall *syscall;
	int64_t number, result;
	int32_t pid, tid;
	const char *thread_name;
	uint64_t time; /* of its start, or else of its end */
	uint64_t duration;
	bool has_start, has_end, is_32_bit;
	uint64_t values[SYSCALL_ARGUMENTS];
	/* A string, what an fd names, or a socket address; or NULL. */
	const char *texts[SYSCALL_ARGUMENTS];
	unsigned cuts; /* a bit for each text that is only the start of its string */
};

/* The errno, or 0. */
static inline int call_error(const struct call *call)
{
	enum { MAX_ERRNO = 4095 };

	return call->has_end && call->result < 0 && call->result >= -MAX_ERRNO ?
		       (int)-call->result :
		       0;
}
