/*
 * Another process's memory, read through process_vm_readv() and cached for one look at it. The
 * blocks that one look at a thread has used are fetched in one call for the next, so the cost
 * follows the number of places that are read and not the distances between them. One thread.
 */
#pragma once

#include "base/common.h"

struct remote_memory;

/* NULL when memory runs out. */
struct remote_memory *remote_memory_new(void);
/* Begins a look at a thread's process, and forgets all bytes of the last. It reads nothing. */
void remote_memory_begin(struct remote_memory *memory, int32_t tid);
/*
 * Fetches now what the look will probably read, so that its thread need not stand still while the
 * bytes are worked on. `stack` is where a walk would go on up the stack, or 0 if it will not.
 */
void remote_memory_prefetch(struct remote_memory *memory, uint64_t stack);
/* False if any byte is not mapped or may not be read, or if this look has read 64 MiB. */
bool remote_memory_read(struct remote_memory *memory, uint64_t address, void *into, size_t size);
/* Whether this look has asked for anything. */
bool remote_memory_was_used(const struct remote_memory *memory);
/* The clock_now() at the end of the last fetch. */
uint64_t remote_memory_fetched_at(const struct remote_memory *memory);
/* Whether the kernel has refused this look for lack of permission. */
bool remote_memory_is_forbidden(const struct remote_memory *memory);
void remote_memory_free(struct remote_memory *memory);
