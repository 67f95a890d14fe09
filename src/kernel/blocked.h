/*
 * A thread that is blocked, as /proc shows it. Nothing here stops or signals a thread, so it may
 * run again at any moment: the caller checks afterwards that it had not. Any thread may call.
 */
#pragma once

#include "wire/wait.h"

struct blocked_call {
	int pid, tid;
	long number; /* of the system call; -1 outside one */
	uint64_t arguments[6];
	uint64_t sp, pc;
	bool is_32_bit;
};

/* An fd for the next function, or -1. Opening takes longer than reading, and sees nothing yet. */
int blocked_call_open(int tid);
/* False if the thread can run, has exited, or is not this user's to inspect. */
bool blocked_call_read(int fd, int pid, int tid, struct blocked_call *call);
/* Copies the thread's memory up to the first page that cannot be read, and gives the size. */
size_t blocked_memory_read(const struct blocked_call *call, uint64_t address, void *into,
			   size_t size);
/* The kind of the wait and, for a futex, its address and its owner. */
struct wait_facts blocked_call_facts(const struct blocked_call *call);
/* The nanoseconds that the thread has waited for a CPU in its life. False if it has exited. */
bool blocked_run_delay(int tid, uint64_t *delay);
