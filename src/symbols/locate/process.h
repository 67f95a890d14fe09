/* The files of a running process, as it sees them from its own namespaces. One thread. */
#pragma once

#include "symbols/locate/build_match.h"

/* A folder of /proc that leads to the process's root, even if its main thread has exited. */
struct process_view {
	int32_t tid; /* of a thread that is alive; 0 if there is none, or it may not be looked at */
	bool is_foreign; /* its root is not ours */
	char root[32];
};

struct process_view process_view_of(int32_t pid, int32_t tid);
/* Whether every thread has exited. The process need not be reaped. */
bool process_is_gone(int32_t pid);
/* The pid that the process has in its own namespace. */
int32_t process_inner_pid(int32_t pid);

/* By CLOCK_REALTIME, and up to a tick early; 0 if it is not known. */
uint64_t process_start_time(int32_t pid);
/* Gives how many bytes it could read: none without the right to trace the process. Any thread. */
size_t process_read_memory(int32_t pid, uint64_t address, void *copy, size_t size);

/* Processes with roots of their own, which may lead to the files of one that has exited. */
struct neighbours {
	int32_t pids[16];
};

void neighbours_add(struct neighbours *neighbours, int32_t pid);

struct lookup_result process_find_file(const struct build_match *match,
				       const struct process_view *view,
				       const struct neighbours *neighbours);
