/*
 * What the scheduler did, from its tracepoints: each switch with the times that led up to it, and
 * sums for each thread and CPU. It keeps nothing of a session. Its memory grows with the number of
 * threads that it keeps, and not with the number of events.
 */
#pragma once

#include "analysis/distribution.h"
#include "analysis/time_spans.h"
#include "base/interner.h"
#include "base/number_set.h"
#include "session/session.h"

/* For -e. With only sched_switch, wake-up delays and the kernel's run times are missing. */
#define SCHEDULE_EVENTS                                                 \
	"sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new," \
	"sched:sched_stat_runtime,sched:sched_migrate_task,sched:sched_process_fork"

/* Why a thread was off its CPU. */
enum absence { ABSENCE_SLEEP, ABSENCE_IO, ABSENCE_PREEMPTED, ABSENCE_COUNT };

/* From becoming runnable to running. */
struct delays {
	struct distribution lengths;
	uint64_t max_end; /* when the longest ended */
};

MUST_CHECK struct error *delays_merge(struct delays *delays, const struct delays *more);

/* It never moves. Each CPU has an idle thread of its own, with the tid 0. */
struct sched_thread {
	uint32_t id; /* dense, and taken over by a new thread when this one is no longer kept */
	uint64_t serial; /* never 0, and never used again */
	int32_t tid, pid, parent; /* the last two are -1 if they are not known */
	char comm[COMM_SIZE + 1]; /* the latest */
	bool has_exited;
	uint32_t merged; /* how many other ended threads its sums include */

	/* Sums of the events that were chosen. */
	uint64_t runtime; /* by the kernel's own account */
	struct distribution runs; /* from each switch in to the next switch out */
	struct delays delays;
	uint64_t absences[ABSENCE_COUNT], migrations;

	/* Where it stands. A time is 0 if it is not known. */
	uint64_t losses; /* the schedule's, when this was last true */
	uint64_t out_time, ready_time, delay;
	enum absence absence;
	bool is_seen, is_running, is_out_of_sight, is_in_ended;
};

struct sched_cpu {
	struct sched_thread *idle, *running; /* NULL before its first switch */
	uint64_t switch_time; /* or 0 */
};

enum sched_event_kind {
	SCHED_EVENT_NONE,
	SCHED_EVENT_SWITCH,
	SCHED_EVENT_WAKEUP,
	SCHED_EVENT_MIGRATION
};

struct sched_event {
	enum sched_event_kind kind;
	uint32_t cpu;
	uint64_t time;
	const struct sched_thread *current; /* that ran on the CPU up to now */
	const struct sched_thread *target; /* that runs next, was woken or was moved */

	/* Of `current` at a switch. Without `is_timed`, its switch in was not seen. */
	bool is_timed;
	uint64_t run, wait, delay; /* the wait was before this run, and includes the delay */
	char state; /* as ps shows it */
	int32_t priority;

	int32_t from_cpu, to_cpu; /* of a migration */
};

/* Which events count. An empty set chooses all. */
struct schedule_filter {
	struct number_set cpus, pids, tids;
	struct time_spans times;
};

/* What a view needs. Whatever it leaves out costs neither time nor memory. */
enum schedule_needs {
	SCHEDULE_ALL,
	SCHEDULE_DELAYS, /* of `runs`, only the count */
	SCHEDULE_DELAYS_BY_NAME, /* also, ended threads of one name become one */
	SCHEDULE_EVENTS_ONLY, /* no distribution, and no ended thread */
};

/* A thread can run again after its first switch as a zombie, so this many are kept in any case. */
enum { SCHEDULE_RECENTLY_ENDED = 256 };

/* Start with the first three. */
struct schedule {
	const struct recording *recording;
	const struct schedule_filter *filter;
	enum schedule_needs needs;
	VECTOR(struct sched_thread *) threads;
	VECTOR(struct sched_cpu) cpus;
	uint64_t first_time, last_time; /* of the chosen switches */
	uint64_t losses, gaps; /* a gap is a switch from a thread that was not seen to arrive */

	VECTOR(struct sched_reader) readers; /* by event */
	uint32_t origin; /* of the last item's task */
	struct id_map thread_by_tid;
	uint64_t serials, ended_count;
	struct sched_thread *ended[SCHEDULE_RECENTLY_ENDED]; /* a ring */
	VECTOR(uint32_t) free_ids;
	struct interner ended_names;
	VECTOR(struct sched_thread *) ended_by_name;
	struct arena arena;
};

/* Finds the events' fields. It is an error if sched:sched_switch is not among them. */
MUST_CHECK struct error *schedule_open(struct schedule *schedule);
/* Takes any item. `event` is SCHED_EVENT_NONE unless it is one that the filter chooses. */
MUST_CHECK struct error *schedule_add(struct schedule *schedule, const struct item *item,
				      struct sched_event *event);
void schedule_describe(const struct schedule *schedule, struct notes *notes);
void schedule_free(struct schedule *schedule);
void schedule_filter_free(struct schedule_filter *filter);
