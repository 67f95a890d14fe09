/*
 * The seam: every request that tacho makes of a perf descriptor goes through these functions, and
 * they do nothing else. A test program stands in for the kernel by linking with --wrap.
 * Each gives a negative errno on failure.
 */
#pragma once

#include <sys/types.h>

#include "wire/attr.h"

/* Gives a descriptor. The caller asks for close-on-exec in `flags`. */
int perf_open(const struct event_attr *attr, int pid, int cpu, int group, unsigned long flags);
ssize_t perf_read(int descriptor, void *buffer, size_t size);
int perf_ioctl(int descriptor, unsigned long request, uintptr_t argument);
/* The memory is released with munmap(). */
int perf_map(int descriptor, size_t size, bool writable, void **memory);
void perf_close(int descriptor);
