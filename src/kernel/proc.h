/* Tasks as /proc shows them. A task may exit at any moment, and its lists are then empty. */
#pragma once

#include "base/number_set.h"
#include "wire/record.h"

/* /proc/TID/stat adds up the whole process, at a cost for each of its threads. */
#define THREAD_FILE "/proc/%d/task/%d/"

#define ANY_USER UINT32_MAX

struct task_status {
	int pid; /* of the thread's process */
	int parent_pid;
	uint32_t uid; /* the real one */
	char state; /* R, S, D, Z... */
	bool in_kernel; /* a kernel thread */
	char comm[COMM_SIZE];
};

/* In nanoseconds. */
struct cpu_times {
	uint64_t user, system;
};

/* False if there is no such thread. */
bool proc_status(int tid, struct task_status *status);
bool proc_comm(int tid, char comm[static COMM_SIZE]);
/* The letter alone, at a fraction of the cost; 0 if there is no such thread. */
char proc_state(int tid);
/* The same, faster for the threads of one process. Start *siblings at -1, and close it after. */
char proc_state_among(int *siblings, int tid);
/* Whether the thread, or every thread of the process, has exited. It need not be reaped. */
bool proc_has_exited(int id, bool thread);
/* Nanoseconds on a CPU, up to the last tick or switch; 0 if the kernel does not say. */
uint64_t proc_run_time(int tid);
/*
 * These add times in whole clock ticks, and give false if there is no such task. A process's time
 * includes that of the children it has waited for, as its rusage does. An empty set means all CPUs.
 */
bool proc_add_task_times(int id, bool is_thread, struct cpu_times *times);
bool proc_add_cpu_times(const struct number_set *cpus, struct cpu_times *times);

/* Each adds to the set. While threads are exiting, the kernel's list may skip others. */
MUST_CHECK struct error *proc_processes(uint32_t uid, struct number_set *pids);
MUST_CHECK struct error *proc_threads(int pid, struct number_set *tids);
/* Without listing them. 0 if the process has gone. */
size_t proc_thread_count(int pid);
/* Adds the children of the processes in the set, their children, and so on. */
MUST_CHECK struct error *proc_add_descendants(struct number_set *pids);

/* These two read a living thread's files if the main thread has exited. */

/* Fills `into` with the words, each ended by a NUL. False if there are none. */
bool proc_command_line(int pid, struct output *into);
/*
 * Visits every mapping, executable or not. `path` is as the kernel's own records give it, "//anon"
 * included, and lasts for the call. A process that this user may not read gives ERROR_PERMISSION.
 */
MUST_CHECK struct error *proc_each_mapping(
	int pid, struct error *(*visit)(void *context, const struct mmap_record *mapping),
	void *context);
