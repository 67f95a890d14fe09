/*
 * Each thread's CPU time, from its switch records, against the time that its samples stand for. A
 * task's timer starts afresh with the task, so the time after its last sample, and all of a task
 * that is shorter than a period, is in no sample. Memory follows the living threads. No I/O; one
 * thread at a time.
 */
#pragma once

#include "base/id_map.h"
#include "base/vector.h"
#include "kernel/proc.h"

/* All times are in nanoseconds. */
struct thread_account {
	int32_t pid, tid;
	int32_t parent; /* the thread that started it, or 0 if that was before the recording */
	int32_t cpu; /* where the thread ran last */
	uint64_t running_since; /* 0 while it is off the CPU */
	uint64_t cpu_time;
	int64_t unsampled; /* negative if it was handed a timer that another thread had run down */
	uint64_t cpus; /* the CPUs that it ran on, modulo 64: it has a timer on each */
	char exec_name[COMM_SIZE]; /* from an exec until the program is mapped; otherwise empty */

	/* For fast_timer.c. */
	uint32_t fast_timer; /* the fast timer that the thread inherited, or 0 */
	uint64_t fast_cpus; /* the CPUs where that timer has sampled it, modulo 64 */
	uint32_t stands_for; /* tasks, if it is one of the chosen */
	uint64_t young_until; /* of its CPU time: the fast timer covers that, and the main one the
				 rest */
	uint64_t pooled; /* how much of that has gone to the fast timer's account */
	uint64_t stood_for; /* by the fast timer's samples of it */
	uint64_t name; /* its hash */
	bool has_executed;
	uint64_t short_children, short_time; /* of the short tasks that it started */

	/* For slow_timer.c: whether it has one, and whether its next child is sure to. */
	enum { SLOW_TIMER_NONE, SLOW_TIMER_OPENED, SLOW_TIMER_PASSED_ON } slow_timer;
};

/* All zeros is an empty ledger. */
struct cpu_ledger {
	VECTOR(struct thread_account) threads;
	struct id_map by_tid;
	bool has_lost_threads; /* so that some that live may have no account */
	uint64_t cpu_time;
	int64_t unsampled; /* of all threads, living or not */
	uint64_t
		trusted_from; /* an earlier switch-in may have had a switch-out that was not seen */
};

/* A pointer to an account lasts until the next one is opened or closed. NULL if there is none. */
struct thread_account *ledger_find(const struct cpu_ledger *ledger, int32_t tid);
/* The same, but opens it if need be. NULL for a task with no id, and when memory runs out. */
struct thread_account *ledger_open(struct cpu_ledger *ledger, int32_t pid, int32_t tid);
void ledger_close(struct cpu_ledger *ledger, struct thread_account *thread);

/* Charges a running thread up to `time`. Returns false if it was not known to be running. */
bool ledger_advance(struct cpu_ledger *ledger, struct thread_account *thread, uint64_t time);
/* The thread is on that CPU from `time` on. */
void ledger_run(struct thread_account *thread, int32_t cpu, uint64_t time);
void ledger_charge(struct cpu_ledger *ledger, struct thread_account *thread, uint64_t time);
/* A sample stands for that much of the thread's time. */
void ledger_cover(struct cpu_ledger *ledger, struct thread_account *thread, uint64_t time);
void ledger_uncover(struct cpu_ledger *ledger, struct thread_account *thread, uint64_t time);
/*
 * The thread's unsampled time beyond `slack`, as far as no other thread's samples have stood for
 * it: the kernel hands a running timer from task to task when it switches between related ones.
 */
uint64_t ledger_unsampled(const struct cpu_ledger *ledger, const struct thread_account *thread,
			  uint64_t slack);
void ledger_free(struct cpu_ledger *ledger);
