/*
 * Where the wall time went. Times are nanoseconds, and each list has the largest first. Names are
 * any bytes, and last as long as both the query and its session.
 */
#pragma once

#include "analysis/distribution.h"
#include "wire/wait.h"

/* The parts of wall time. */
enum why_state {
	WHY_USER,
	WHY_KERNEL,
	WHY_UNSAMPLED, /* running, but no sample says where */
	WHY_RUNNABLE,
	WHY_BLOCKED,
	WHY_STATE_COUNT,
};

struct why_times {
	uint64_t of[WHY_STATE_COUNT];
};

struct why_thread {
	const char *name; /* its last */
	const char *entry; /* the outermost function of the program that it runs, or NULL */
	int32_t pid, tid;
	struct why_times times;
	bool is_idle; /* throughout, while another thread was not */
};

/* Threads of one entry whose names differ only in their numbers, or else all idle threads. */
struct why_group {
	const char *name, *entry;
	size_t thread_count;
	struct why_times times;
	bool is_idle;
};

struct why_process {
	const char *command; /* its command line, or else its name */
	int32_t pid;
	uint64_t time; /* of its longest thread that is not idle, less the waits for children */
};

enum { WHY_MAX_PATH = 12 };

/* Stands for one or more callers that have no name. */
#define WHY_UNNAMED "?"

/* Callers, innermost first. */
struct why_path {
	const char *names[WHY_MAX_PATH];
	size_t length;
	uint64_t time;
};

struct why_paths {
	VECTOR(struct why_path) list;
};

struct why_function {
	const char *name;
	uint64_t self, total;
};

/* Stands for all functions that wait for CPython's global interpreter lock, and names that lock. */
#define WHY_GIL "[GIL]"

struct why_wait {
	const char *function;
	const char
		*call; /* of libc, if the function has no name and makes only this one; or NULL */
	enum wait_kind kind;
	struct distribution all;
	struct distribution busy; /* without those of idle threads */
	uint64_t estimated_time; /* the part of `all` that is a share of uncaught waits */
	size_t idle_threads;
	struct why_paths callers; /* of `busy` */
	struct why_paths idle_callers; /* those that hold a thread for most of the time */
};

struct why_share {
	const char *function;
	uint64_t time;
};

struct why_shares {
	VECTOR(struct why_share) list;
};

struct why_lock {
	const char *name; /* of the variable; NULL if the address is in none that is known */
	int32_t pid;
	uint64_t address; /* 0 for WHY_GIL */
	uint64_t time, count; /* of the waits for it */
	struct why_shares waiters, holders;
	VECTOR(int32_t) waiter_tids;
	const struct why_thread *owner; /* that most time was lost to; NULL if it is not known */
};

/* A thread of a deadlock. It waits for the next one, and the last for the first. */
struct why_link {
	const struct why_thread *thread;
	const struct why_lock *lock; /* NULL if it waits for the thread's end */
	uint64_t time;
	VECTOR(const char *) stack; /* innermost first, outside the kernel */
};

struct why_deadlock {
	VECTOR(struct why_link) links;
};

struct why_answer {
	/* What the recording can tell. */
	const char *running_event; /* NULL if no event's samples stand for CPU time */
	bool running_is_estimated; /* from the frequency of an event that is no clock */
	bool has_kernel; /* otherwise its time is in WHY_UNSAMPLED, or in no state */
	bool has_blocked, has_runnable, has_facts, has_holders;

	uint64_t duration;
	struct why_times times; /* of all threads */
	uint32_t cpu_limit; /* in thousandths of a CPU, of a cgroup that was throttled; or 0 */
	uint64_t throttled_time; /* the part of WHY_RUNNABLE under that limit */
	VECTOR(struct why_thread) threads;
	VECTOR(struct why_group) groups; /* the idle one is last */
	VECTOR(struct why_process) processes;
	size_t program_count; /* the distinct names of those */

	VECTOR(struct why_function) hot; /* by self time */
	struct why_paths hot_paths; /* each begins with the function that ran */
	struct why_path
		main_path; /* from the deepest call that holds over half of the sampled time */

	VECTOR(struct why_wait) waits;
	VECTOR(struct why_lock) locks;
	VECTOR(struct why_deadlock) deadlocks;
};

static inline uint64_t why_running(const struct why_times *times)
{
	return times->of[WHY_USER] + times->of[WHY_KERNEL] + times->of[WHY_UNSAMPLED];
}

static inline void why_times_add(struct why_times *sum, const struct why_times *more)
{
	for (size_t state = 0; state < WHY_STATE_COUNT; state++)
		sum->of[state] += more->of[state];
}

static inline uint64_t why_wall(const struct why_times *times)
{
	return why_running(times) + times->of[WHY_RUNNABLE] + times->of[WHY_BLOCKED];
}
