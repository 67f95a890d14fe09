/*
 * Adapts the default rate to tasks that are too short for it. When such tasks take a notable share
 * of the CPU time, the thread that starts them gets a second timer, of about a fifth of their
 * length. They inherit it, and while they are young its samples take the place of the main timer's.
 * That would slow a long run of them down, so then only some get the short period (thinning.h).
 *
 * It is an event of its own because the period of an inherited event cannot be changed: closing the
 * event is the only way to slow it down again for a child that turns out to live long. One thread
 * at a time.
 */
#pragma once

#include "capture/sample/cpu_ledger.h"
#include "capture/sample/thinning.h"
#include "capture/sample/timer_copy.h"

enum { MAX_FAST_TIMERS = 16 };

struct fast_timer {
	struct timer_copy *copy; /* NULL while it is closed */
	uint64_t drawn_at;
	/* Not inherited, so that the kernel never swaps the owner's timers with a child's. */
	int unshare_fd;
	struct thinning thinning;
	bool has_forked; /* since its period was drawn */
	bool is_idle; /* the last draw passed its tasks over */
	uint64_t judged_at; /* in the ledger's CPU time */
	uint64_t short_time; /* of its tasks that have exited since */
};

/* Start with all zeros but for the first six. */
struct fast_timers {
	struct timer_copies *copies;
	struct cpu_ledger *ledger;
	struct dice dice;
	uint64_t main_period; /* in nanoseconds; 0 if the rate is not to adapt */
	bool sees_kernel; /* whether time in the kernel is sampled */
	bool may_thin; /* false if each task must keep its own time */

	double units_a_nanosecond; /* of the event's period; the caller keeps it up to date */
	struct fast_timer timers[MAX_FAST_TIMERS];
	uint64_t thinned_tasks; /* that have exited */
	int32_t wanted_by; /* a thread, or 0 */
	/* The time that short tasks have lost, and the ledger's CPU time when that sum began. */
	uint64_t lost_time, lost_since;
};

/*
 * Brings the thread's account up to date: a young task's time is its fast timer's to cover. Says
 * whether the thread is young, so that the main timer's samples of it do not count.
 */
bool fast_timers_pool(struct fast_timers *fast, struct thread_account *thread);
/* The weight of a sample from a fast timer or (for NULL) the main one; 0 if the other covers it. */
uint64_t fast_timers_weigh(struct fast_timers *fast, const struct timer_copy *copy,
			   struct thread_account *thread, uint64_t period);
/* Whether it is a short task among thinned ones, whose time no other thread's samples stand for. */
bool fast_timers_is_of_crowd(const struct thread_account *thread);
void fast_timers_see_fork(struct fast_timers *fast, struct thread_account *child, uint64_t time);
void fast_timers_see_comm(struct fast_timers *fast, const struct comm_record *comm);
/* Gives the thread back its part of what the fast timer has failed to cover. */
void fast_timers_see_exit(struct fast_timers *fast, struct thread_account *thread);
/* Opens, redraws and closes timers, going by the samples and exits since the last call. */
void fast_timers_adapt(struct fast_timers *fast, uint64_t now);
bool fast_timers_are_thinning(const struct fast_timers *fast);
void fast_timers_close(struct fast_timers *fast);
