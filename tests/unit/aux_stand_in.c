#include "aux_stand_in.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/pool.h"
#include "base/text.h"
#include "kernel/perf.h"
#include "wire/encode.h"

enum { MAX_EVENTS = 4096, PT_PASS_THROUGH = 1, PT_BRANCH = 1 << 13 };

/* The hardware has a view of its own, which outlasts tacho's. */
struct mapping {
	void *theirs;
	uint8_t *own;
	size_t size;
};

static struct fake {
	struct event_attr attr;
	int fd, pid, cpu;
	bool on, has_started, is_overwritten;
	struct fake *output;
	struct mapping ring, area;
	uint64_t head;
	uint64_t filter_start, filter_size;
} fakes[MAX_EVENTS];
static size_t fake_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

size_t stand_in_lockable = SIZE_MAX, stand_in_locked;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
__typeof__(perf_open) __wrap_perf_open, __real_perf_open;
__typeof__(perf_ioctl) __wrap_perf_ioctl, __real_perf_ioctl;
__typeof__(perf_read) __wrap_perf_read, __real_perf_read;
__typeof__(perf_map) __wrap_perf_map, __real_perf_map;
__typeof__(perf_map_aux) __wrap_perf_map_aux;
__typeof__(perf_close) __wrap_perf_close, __real_perf_close;
__typeof__(munmap) __wrap_munmap, __real_munmap;

static void require(bool holds, const char *rule)
{
	if (holds)
		return;
	fprintf(stderr, "stand-in: %s\n", rule);
	abort();
}

static void unlock(pthread_mutex_t **held)
{
	pthread_mutex_unlock(*held);
}

#define HOLD_LOCK              \
	UNUSED CLEANUP(unlock) \
	pthread_mutex_t *held = (pthread_mutex_lock(&lock), &lock)

static struct fake *fake_of(int fd)
{
	for (struct fake *fake = fakes; fd >= 0 && fake < fakes + fake_count; fake++) {
		if (fake->fd == fd)
			return fake;
	}
	return NULL;
}

static struct perf_event_mmap_page *control_of(const struct fake *fake)
{
	return (void *)fake->output->ring.own;
}

/* The header page is read through tacho's view too, so that a race detector sees one memory. */
static struct perf_event_mmap_page *shared_control_of(const struct fake *fake)
{
	return fake->output->ring.theirs ?: control_of(fake);
}

static void record_write(const struct fake *fake, uint32_t type, const uint64_t *words,
			 size_t count, const struct trace_request *request)
{
	struct perf_event_mmap_page *control = shared_control_of(fake);
	size_t page = (size_t)getpagesize(), size = fake->output->ring.size - page;
	struct sample_id sample_id = { request->pid, request->tid, request->time,
				       UINT64_MAX - 1 - (uint64_t)(fake - fakes),
				       .cpu = request->cpu };
	AUTO_OUTPUT struct output record = { 0 };
	uint64_t head = control->data_head;

	record_begin(type, 0, &record);
	output_bytes(&record, words, count * sizeof(*words));
	sample_id_encode(&sample_id, &fake->attr, &record);
	record_end(0, &record);
	require(head + record.size - __atomic_load_n(&control->data_tail, __ATOMIC_ACQUIRE) < size,
		"the tracing event's own ring is not drained");
	for (size_t i = 0; i < record.size; i++)
		fake->output->ring.own[page + (head + i) % size] = (uint8_t)record.data[i];
	__atomic_store_n(&control->data_head, head + record.size, __ATOMIC_RELEASE);
}

/* The head of an overwritten area is only an offset. */
static void head_publish(const struct fake *fake)
{
	const struct fake *owner = fake->output;

	if (owner->area.theirs)
		__atomic_store_n(&shared_control_of(fake)->aux_head,
				 owner->is_overwritten ? owner->head % owner->area.size :
							 owner->head,
				 __ATOMIC_RELEASE);
}

/* A record of SPE never crosses the end of the area, or in an overwritten one the middle. */
static bool bytes_write(struct fake *owner, const struct trace_request *request)
{
	size_t size = owner->area.size, part = owner->is_overwritten ? size / 2 : size;
	size_t left = part - owner->head % part;
	size_t padding = owner->attr.type != STAND_IN_INTEL_PT && left < request->size ? left : 0;
	uint64_t tail = __atomic_load_n(&shared_control_of(owner)->aux_tail, __ATOMIC_ACQUIRE);

	if (!owner->is_overwritten && owner->head + padding + request->size - tail >= size)
		return false;
	for (size_t i = 0; i < padding + request->size; i++)
		owner->area.own[owner->head++ % size] =
			i < padding ? 0 : request->bytes[i - padding];
	return true;
}

static bool fake_trace(struct fake *fake, const struct trace_request *request)
{
	struct fake *owner = fake->output;
	uint64_t start = owner->head,
		 thread = (uint64_t)request->tid << 32 | (uint32_t)request->pid;
	bool floods = request->manner == TRACE_UNTIL_FULL;

	require(owner->area.theirs, "an event is on, and has no AUX area");
	if (!fake->has_started)
		record_write(fake, PERF_RECORD_ITRACE_START, &thread, 1, request);
	fake->has_started = true;
	bool is_written = bytes_write(owner, request);
	while (floods && bytes_write(owner, request))
		continue;
	if (owner->is_overwritten || request->manner == TRACE_HELD_BACK)
		return is_written;
	/* Real hardware reports far less often than each round too. */
	if (floods || start / 1024 != owner->head / 1024)
		record_write(fake, PERF_RECORD_AUX,
			     (uint64_t[]){ start, owner->head - start,
					   floods ? PERF_AUX_FLAG_TRUNCATED : 0 },
			     3, request);
	head_publish(fake);
	fake->on = !floods;
	if (!is_written || floods)
		eventfd_write(owner->fd, 1);
	return is_written;
}

bool stand_in_trace(const struct trace_request *request)
{
	HOLD_LOCK;

	for (struct fake *fake = fakes; fake < fakes + fake_count; fake++) {
		bool is_its = fake->pid < 0 || fake->pid == request->tid ||
			      (fake->attr.inherit && fake->pid == request->ancestor);

		if (fake->fd < 0 || !fake->on || !is_its ||
		    (fake->cpu >= 0 && fake->cpu != request->cpu))
			continue;
		if (fake->filter_size &&
		    request->file_offset - fake->filter_start >= fake->filter_size)
			return false;
		return fake_trace(fake, request);
	}
	return false;
}

static void *requests_serve(void *argument)
{
	for (int fd = (int)(intptr_t)argument;;) {
		struct trace_request request;
		struct sockaddr_un from;
		socklen_t size = sizeof(from);

		if (recvfrom(fd, &request, sizeof(request), 0, (struct sockaddr *)&from, &size) < 0)
			return NULL;
		char reply = (char)stand_in_trace(&request);
		sendto(fd, &reply, 1, 0, (struct sockaddr *)&from, size);
	}
}

static void server_start(void)
{
	struct sockaddr_un address = { AF_UNIX, TRACE_SOCKET };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	pthread_t thread = 0;

	unlink(TRACE_SOCKET);
	require(bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
			!thread_start(&thread, requests_serve, (void *)(intptr_t)fd),
		"cannot take requests");
	pthread_detach(thread);
}

/* Both PMUs are exclusive. A mapping keeps an event alive after its fd is closed. */
static bool is_taken(const struct event_attr *attr, int pid, int cpu)
{
	for (const struct fake *other = fakes; other < fakes + fake_count; other++) {
		bool is_alive = other->fd >= 0 || other->ring.theirs || other->area.theirs;
		bool meets = other->pid == pid && (other->cpu == cpu || other->cpu < 0 || cpu < 0);

		if (is_alive && other->attr.type == attr->type &&
		    (meets || (other->pid < 0) != (pid < 0)))
			return true;
	}
	return false;
}

static int attr_judge(const struct event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		return -EOPNOTSUPP;
	if (attr->type == STAND_IN_INTEL_PT ?
		    (attr->config & (PT_BRANCH | PT_PASS_THROUGH)) == PT_BRANCH :
		    attr->freq)
		return -EINVAL;
	require(attr->disabled, "a trace cannot start before its area is mapped");
	require(attr->sample_period && !attr->freq, "a trace needs a fixed period");
	require(!(attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)),
		"a trace has no stacks, and perf's decoder would expect them");
	require(!attr->mmap && !attr->comm && !attr->task && !attr->context_switch,
		"sideband on a tracing event stops whenever that does");
	return 0;
}

int __wrap_perf_open(const struct event_attr *attr, int pid, int cpu, int group,
		     unsigned long flags)
{
	if (attr->type < STAND_IN_INTEL_PT)
		return __real_perf_open(attr, pid, cpu, group, flags);

	HOLD_LOCK;
	int refusal = attr_judge(attr) ?: is_taken(attr, pid, cpu) ? -EBUSY : 0;

	if (refusal || fake_count == MAX_EVENTS)
		return refusal ?: -EMFILE;
	if (!fake_count && getenv("AUX_STAND_IN"))
		server_start();

	struct fake *fake = &fakes[fake_count++];

	/* A launched program sends no request before its exec. */
	*fake = (struct fake){ *attr, eventfd(0, EFD_CLOEXEC), pid,
			       cpu,   attr->enable_on_exec,    .output = fake };
	return fake->fd;
}

static int output_set(struct fake *fake, struct fake *output)
{
	require(output, "a trace that goes to another kind of event's ring has no AUX area");
	if (fake->ring.theirs || !output->ring.theirs || output->cpu != fake->cpu ||
	    (fake->cpu < 0 && output->pid != fake->pid) || output->attr.type != fake->attr.type ||
	    output->attr.use_clockid != fake->attr.use_clockid)
		return -EINVAL;
	fake->output = output;
	return 0;
}

/* Each is ACTION START/SIZE[@PATH], in numbers. Only the last `filter` has an effect here. */
static int filters_set(struct fake *fake, const char *text)
{
	AUTO_FREE char *copy = strdup(text);

	for (char *rest = copy; rest;) {
		const char *action = strsep(&rest, " "), *range = rest ? strsep(&rest, ",") : "";
		char *end;
		uint64_t start = strtoull(range, &end, 0);
		uint64_t size = *end == '/' ? strtoull(end + 1, &end, 0) : 0;

		if ((!text_equal(action, "filter") && !text_equal(action, "stop")) ||
		    (*end ? *end != '@' || access(end + 1, F_OK) != 0 : !(start >> 63)))
			return -EINVAL;
		if (!size || (*end && fake->pid < 0) || fake->attr.type != STAND_IN_INTEL_PT)
			return -EOPNOTSUPP;
		if (text_equal(action, "filter")) {
			fake->filter_start = start;
			fake->filter_size = size;
		}
	}
	return 0;
}

int __wrap_perf_ioctl(int fd, unsigned long request, uintptr_t argument)
{
	HOLD_LOCK;
	struct fake *fake = fake_of(fd);

	if (!fake)
		return __real_perf_ioctl(fd, request, argument);
	switch (request) {
	case PERF_EVENT_IOC_ID:
		*(uint64_t *)argument = UINT64_MAX - 1 - (uint64_t)(fake - fakes);
		return 0;
	case PERF_EVENT_IOC_SET_OUTPUT:
		return output_set(fake, fake_of((int)argument));
	case PERF_EVENT_IOC_SET_FILTER:
		return filters_set(fake, (const char *)argument);
	case PERF_EVENT_IOC_ENABLE:
		require(fake->output->area.theirs,
			"a trace cannot start before its area is mapped");
		fake->on = true;
		return 0;
	default:
		require(request == PERF_EVENT_IOC_DISABLE, "a trace's period is not to be changed");
		fake->on = false;
		head_publish(fake);
		return 0;
	}
}

ssize_t __wrap_perf_read(int fd, void *buffer, size_t size)
{
	HOLD_LOCK;

	return fake_of(fd) ? 0 : __real_perf_read(fd, buffer, size);
}

static bool is_pages(size_t size, size_t min)
{
	return size >= min * (size_t)getpagesize() && !(size & (size - 1));
}

static int mapping_make(struct mapping *mapping, size_t size, bool writable, void **memory)
{
	if (stand_in_locked + size > stand_in_lockable)
		return -EPERM;

	AUTO_CLOSE int fd = memfd_create("ring", MFD_CLOEXEC);

	require(ftruncate(fd, (off_t)size) == 0, "cannot make a ring");
	if (mapping->own)
		__real_munmap(mapping->own, mapping->size);
	*memory = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
	*mapping = (struct mapping){ *memory,
				     mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0),
				     size };
	stand_in_locked += size;
	return 0;
}

int __wrap_perf_map(int fd, size_t size, bool writable, void **memory)
{
	HOLD_LOCK;
	struct fake *fake = fake_of(fd);

	if (!fake)
		return __real_perf_map(fd, size, writable, memory);
	if ((fake->cpu < 0 && fake->attr.inherit) || fake->output != fake || fake->ring.theirs ||
	    !is_pages(size - (size_t)getpagesize(), 1))
		return -EINVAL;
	int result = mapping_make(&fake->ring, size, writable, memory);
	/* The kernel gives no conversion to a clock that the event names. */
	if (result == 0 && !fake->attr.use_clockid)
		*control_of(fake) = (struct perf_event_mmap_page){ .cap_user_time_zero = true,
								   .time_shift = 31,
								   .time_mult = 1 << 30,
								   .time_zero = TRACE_TIME_ZERO };
	return result;
}

int __wrap_perf_map_aux(int fd, size_t offset, size_t size, bool writable, void **memory)
{
	HOLD_LOCK;
	struct fake *fake = fake_of(fd);

	if (!fake)
		return -EOPNOTSUPP;
	if (!fake->ring.theirs || fake->area.theirs || offset < fake->ring.size ||
	    offset != control_of(fake)->aux_offset || size != control_of(fake)->aux_size ||
	    !is_pages(size, 2))
		return -EINVAL;
	fake->is_overwritten = !writable;
	return mapping_make(&fake->area, size, writable, memory);
}

int __wrap_munmap(void *memory, size_t size)
{
	HOLD_LOCK;

	for (struct fake *fake = fakes; fake < fakes + fake_count; fake++) {
		struct mapping *mapping = fake->ring.theirs == memory ? &fake->ring : &fake->area;

		if (mapping->theirs != memory)
			continue;
		require(mapping->size == size, "a ring is unmapped whole");
		mapping->theirs = NULL;
		require(!fake->area.theirs, "an AUX area goes before its ring");
		stand_in_locked -= size;
	}
	return __real_munmap(memory, size);
}

void __wrap_perf_close(int fd)
{
	HOLD_LOCK;
	struct fake *fake = fake_of(fd);

	if (fake)
		fake->fd = -1;
	__real_perf_close(fd);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
