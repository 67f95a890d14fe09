/*
 * How waits are stored. Three events have samples that last: the time is the end, the period is the
 * length in nanoseconds, and PERF_SAMPLE_RAW holds a struct wait_facts.
 *
 *	offcpu-time	a thread was blocked: until its wake-up where that is known, else until it
 *ran runnable-time	a thread waited for a CPU, after a preemption or a wake-up lock-held-time
 *a thread released a lock that others were blocked on. The task and the stack are the holder's at
 *its futex wake-up call, and the period is the time that all waiters lost since the lock's last
 *release. It is no part of any thread's wall time, and only a user who may trace system calls
 *records it.
 *
 * The numbers and the layout are part of the file format. Fields may be added at the end.
 */
#pragma once

#include "base/common.h"

struct sample;

#define OFF_CPU_EVENT_NAME "offcpu-time"
#define RUNNABLE_EVENT_NAME "runnable-time"
#define LOCK_HELD_EVENT_NAME "lock-held-time"

enum wait_kind {
	WAIT_UNKNOWN = 0, /* too short to catch, or the recording does not say */
	WAIT_LOCK = 1, /* a mutex, a read-write lock, a file lock or a System V semaphore */
	WAIT_CONDITION = 2, /* a condition variable, a barrier, a POSIX semaphore, an eventfd */
	WAIT_SLEEP = 3,
	WAIT_DISK = 4,
	WAIT_NETWORK = 5,
	WAIT_PIPE = 6,
	WAIT_CHILD = 7, /* for a process or a thread to end */
	WAIT_PAGE_FAULT = 8,
	WAIT_OTHER = 9,
	WAIT_CPU = 10, /* every runnable-time sample, and no other */
	WAIT_KIND_COUNT,
};

/*
 * Of the waits below this length, those with a stack are a fair sample: by their number if switches
 * are sampled, and otherwise by their time, since they were met by looks at random moments.
 */
#define SHORT_WAIT_NS 500000

#define WAIT_FACTS_MAGIC 0x74696177 /* "wait" */

/* A fact that is not known is 0. */
struct wait_facts {
	uint32_t magic;
	uint8_t kind; /* enum wait_kind */
	bool is_unfinished; /* the thread still waited at the sample's time */
	/*
	 * The wait began before this sample's start. If the thread's last sample of this event was
	 * unfinished and ended there, the two are parts of one wait.
	 */
	bool is_continued;
	bool is_preempted; /* WAIT_CPU: after a preemption, and not after a wake-up */
	/* The waits that the sample stands for. Above 1 it is a sum, with no place in time. */
	uint32_t count;
	int32_t owner_tid; /* of the mutex during the wait, or the thread that is joined */
	uint64_t address; /* of the futex, in the thread's process */
	int32_t waker_tid;
	/*
	 * WAIT_CPU: the thread's cgroup was throttled around this time, and this is its limit in
	 * thousandths of a CPU.
	 */
	uint32_t cpu_limit;
};

_Static_assert(sizeof(struct wait_facts) == 32, "the stored layout");

/* False if the raw data is not a wait's facts. */
bool wait_facts_decode(struct bytes raw, struct wait_facts *facts);
/* "lock", "page fault" and so on. */
const char *wait_kind_name(enum wait_kind kind);
/* The first arguments of the system call, or zeros if the sample has no registers. */
void wait_arguments_take(const struct sample *sample, uint64_t arguments[static 3]);
/* What the first three arguments of a futex call that blocks say of the wait. */
struct wait_facts wait_facts_of_futex(const uint64_t arguments[static 3]);
