#include "capture/open/dummy.h"

#include <errno.h>
#include <sys/epoll.h>

size_t dummy_ring_size(size_t wanted)
{
	size_t size = (size_t)sysconf(_SC_PAGESIZE);

	while (size < wanted && size <= SIZE_MAX / 4)
		size *= 2;
	return size;
}

int dummy_ring_open(struct ring *ring, const struct ring_request *request)
{
	struct event_attr attr = dummy_attr();
	size_t size = dummy_ring_size(request->size);

	attr.disabled = attr.watermark = true;
	attr.wakeup_watermark = request->watermark ?: (uint32_t)MIN(size / 2, INT32_MAX);
	if (request->like) {
		attr.use_clockid = request->like->use_clockid;
		attr.clockid = request->like->clockid;
		attr.write_backward = request->like->write_backward;
	}
	/*
	 * A CPU's ring belongs to an event of the calling thread: that needs no privilege and
	 * survives hotplug.
	 */
	int fd = perf_open(&attr, MAX(request->tid, 0), request->cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -fd;
	int failure = ring_map(ring, fd, size, attr.write_backward);
	if (failure)
		perf_close(fd);
	return failure;
}

int dummy_ring_connect(const struct ring *ring, int fd)
{
	if (fd == ring->fd)
		return 0;
	return -perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (uintptr_t)ring->fd);
}

void dummy_ring_close(struct ring *ring)
{
	if (!ring->control)
		return;
	ring_unmap(ring);
	perf_close(ring->fd);
}

int rings_watch(int epoll, const struct ring *ring)
{
	/* By edge, since the ring of a thread that has exited stays ready for good. */
	struct epoll_event interest = { .events = EPOLLIN | EPOLLET };

	return epoll_ctl(epoll, EPOLL_CTL_ADD, ring->fd, &interest) < 0 ? errno : 0;
}

void rings_rearm(int epoll)
{
	struct epoll_event ready[64];

	while (epoll_wait(epoll, ready, COUNT_OF(ready), 0) == COUNT_OF(ready))
		continue;
}
