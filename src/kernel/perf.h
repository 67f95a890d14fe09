/*
 * The seam: every request that tacho makes of a perf fd goes through these functions, and
 * they do nothing else. A test program stands in for the kernel by linking with --wrap.
 * Each gives a negative errno on failure.
 */
#pragma once

#include <sys/types.h>

#include "wire/attr.h"

/* Gives an fd. The caller asks for close-on-exec in `flags`. */
int perf_open(const struct event_attr *attr, int pid, int cpu, int group, unsigned long flags);
ssize_t perf_read(int fd, void *buffer, size_t size);
int perf_ioctl(int fd, unsigned long request, uintptr_t argument);
/* The memory is released with munmap(). */
int perf_map(int fd, size_t size, bool writable, void **memory);
/* The AUX area, which begins at that offset in the fd. Likewise. */
int perf_map_aux(int fd, size_t offset, size_t size, bool writable, void **memory);
void perf_close(int fd);

/* Opens the attr and closes it again. Gives 0 or a positive errno. Inline, for --wrap to see. */
static inline int attr_try(const struct event_attr *attr, int pid, int cpu)
{
	int fd = perf_open(attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -fd;
	perf_close(fd);
	return 0;
}
