/* The count, errors and durations of each system call, by thread or for all. All zeros is empty. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/syscall/calls.h"

struct error_count {
	int number;
	uint64_t count;
};

struct call_sums {
	const struct syscall *syscall;
	int64_t number;
	bool is_32_bit;
	uint64_t calls, errors;
	struct distribution durations; /* of the calls whose start was seen */
	VECTOR(struct error_count) by_error;
};

struct thread_sums {
	int32_t pid, tid;
	char name[32];
	uint64_t events, major_faults, minor_faults;
	VECTOR(struct call_sums) calls;
};

struct call_summary {
	bool is_total; /* there is one "thread" for all */
	uint32_t origin;
	uint64_t events;
	VECTOR(struct thread_sums) threads;
	struct id_map thread_by_tid, call_by_key;
};

/* Counts that many events for the thread. Its sums are valid until the next addition. */
MUST_CHECK struct error *summary_count(struct call_summary *summary, const struct task *task,
				       unsigned events, struct thread_sums **thread);
/* As in perf, a call that never returned is an event, but has no row. */
MUST_CHECK struct error *summary_add(struct call_summary *summary, const struct call *call);
/* From now on, threads are those of that host and boot of a series, as in struct task. */
void summary_set_origin(struct call_summary *summary, uint32_t origin);
/* The busiest thread last and the longest total first, as in perf. Nothing is added after it. */
void summary_sort(struct call_summary *summary);
void summary_free(struct call_summary *summary);
