#include "kernel/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static long result_of(long returned)
{
	return returned < 0 ? -errno : returned;
}

int perf_open(const struct event_attr *attr, int pid, int cpu, int group, unsigned long flags)
{
	/* A kernel that finds the attr too large writes its own size into it. */
	struct event_attr copy = *attr;

	return (int)result_of(syscall(SYS_perf_event_open, &copy, pid, cpu, group, flags));
}

/* On x86-64, libc's wrapper would be one more mispredicted return in the library's hottest call. */
ssize_t perf_read(int fd, void *buffer, size_t size)
{
#if defined(__x86_64__)
	long result = SYS_read;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"((long)fd), "S"(buffer), "d"(size)
			 : "rcx", "r11", "memory");
	return result;
#else
	return result_of(read(fd, buffer, size));
#endif
}

int perf_ioctl(int fd, unsigned long request, uintptr_t argument)
{
	return (int)result_of(ioctl(fd, request, argument));
}

int perf_map_aux(int fd, size_t offset, size_t size, bool writable, void **memory)
{
	*memory = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd,
		       (off_t)offset);
	return *memory == MAP_FAILED ? -errno : 0;
}

int perf_map(int fd, size_t size, bool writable, void **memory)
{
	return perf_map_aux(fd, 0, size, writable, memory);
}

void perf_close(int fd)
{
	close(fd);
}
