/*
 * A made-up kernel for hardware that is not here, linked into a copy of tacho at kernel/perf.h.
 * Things happen to it when a test appends lines to the file that $STAND_IN names:
 *
 *	count CONFIG PLACE N	every counter of that event that is on, at that place, goes up by N
 *	sample CONFIG PLACE N	each sampling event likewise writes a sample with retire latency N
 *
 * PLACE is a CPU; or a thread, which runs on CPU 0; or -1 for counters that are bound to no CPU.
 * New lines take effect at the start of the next call, which is as if they had done so when they
 * were written. A group holds GROUP_LIMIT events of the core.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/text.h"
#include "kernel/perf.h"
#include "wire/sample.h"

enum { FD_LIMIT = 4096, GROUP_LIMIT = 4, SLOTS = 0x400, FIRST_TOPDOWN = 0x8000 };

static struct fake {
	struct event_attr attr;
	bool open, on;
	int pid, cpu, leader, ring;
	uint64_t count, time;
	struct perf_event_mmap_page *map;
	size_t ring_size;
} fakes[FD_LIMIT];

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
__typeof__(perf_open) __wrap_perf_open;
__typeof__(perf_read) __wrap_perf_read;
__typeof__(perf_ioctl) __wrap_perf_ioctl;
__typeof__(perf_map) __wrap_perf_map;
__typeof__(perf_close) __wrap_perf_close;

static void sample_write(const struct fake *fake, uint16_t latency)
{
	static uint64_t now;
	const struct fake *ring = &fakes[fake->ring];
	char *data = (char *)ring->map + sysconf(_SC_PAGESIZE);
	AUTO_OUTPUT struct output record = { 0 };
	struct sample sample = {
		.sample_id = { fake->pid, fake->pid, ++now, (uint64_t)(fake - fakes),
			       .cpu = fake->cpu },
		.misc = PERF_RECORD_MISC_USER,
		.ip = 0x1000,
		.period = 1,
		.weight = 0x11111111,
		.instruction_latency = 0x2222,
		.retire_latency = fake->attr.precise_ip ? latency : 0,
	};

	if (!ring->map || !sample_encode(&sample, &fake->attr, &record))
		abort();
	for (size_t i = 0; i < record.size; i++)
		data[(ring->map->data_head + i) % ring->ring_size] = record.data[i];
	__atomic_add_fetch(&ring->map->data_head, record.size, __ATOMIC_RELEASE);
}

static void line_play(char *line)
{
	bool is_sample = text_after(line, "sample ") != NULL;
	char *next = strchr(line, ' ');
	uint64_t config = strtoull(next, &next, 0);
	long place = strtol(next, &next, 0);
	uint64_t number = strtoull(next, &next, 0);

	for (struct fake *fake = fakes; fake < fakes + FD_LIMIT; fake++) {
		bool here = fake->cpu < 0 ?
				    place < 0 || place == fake->pid :
				    place == fake->cpu || (place == fake->pid && fake->cpu == 0);

		if (!fake->open || !fake->on || !fakes[fake->leader].on || !here ||
		    fake->attr.config != config || is_sample != (fake->attr.sample_period != 0))
			continue;
		if (is_sample)
			sample_write(fake, (uint16_t)number);
		fake->count += number;
	}
}

static void script_play(void)
{
	static long played;
	FILE *script = fopen(getenv("STAND_IN") ?: "", "re");
	char line[128];

	if (!script)
		return;
	fseek(script, played, SEEK_SET);
	for (; fgets(line, sizeof(line), script) && strchr(line, '\n'); played = ftell(script))
		line_play(line);
	fclose(script);
}

static bool is_topdown(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW && attr->config >= FIRST_TOPDOWN &&
	       attr->config <= FIRST_TOPDOWN + 0x700 && !(attr->config & 0xff);
}

static bool takes_counter(const struct event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW && attr->config != SLOTS && !is_topdown(attr);
}

static bool group_accepts(int group, const struct event_attr *attr)
{
	int size = takes_counter(attr);

	if (is_topdown(attr))
		return group >= 0 && fakes[group].attr.config == SLOTS;
	for (struct fake *fake = fakes; fake < fakes + FD_LIMIT; fake++)
		size += fake->open && fake->leader == group && takes_counter(&fake->attr);
	return size <= GROUP_LIMIT;
}

int __wrap_perf_open(const struct event_attr *attr, int pid, int cpu, int group,
		     UNUSED unsigned long flags)
{
	script_play();
	if (!group_accepts(group, attr))
		return -EINVAL;
	int fd = eventfd(0, EFD_CLOEXEC);
	if (fd < 0 || fd >= FD_LIMIT)
		return -EMFILE;
	fakes[fd] = (struct fake){ .attr = *attr,
				   .open = true,
				   .on = !attr->disabled || (attr->enable_on_exec && pid > 0),
				   .pid = pid,
				   .cpu = cpu,
				   .ring = fd,
				   .leader = group >= 0 ? group : fd };
	return fd;
}

/* Time passes between any two reads. Members were opened in the order of their fds. */
ssize_t __wrap_perf_read(int fd, void *buffer, UNUSED size_t size)
{
	struct fake *fake = &fakes[fd];
	uint64_t *words = buffer, count = 0, size_in_words = 3;

	script_play();
	if (!(fake->attr.read_format & PERF_FORMAT_TOTAL_TIME_RUNNING))
		return 0;
	words[0] = fake->count;
	words[1] = words[2] = fake->time += 1000;
	if (!(fake->attr.read_format & PERF_FORMAT_GROUP))
		return 3 * sizeof(*words);
	for (int i = 0; i < FD_LIMIT; i++) {
		if (!fakes[i].open || fakes[i].leader != fd)
			continue;
		words[size_in_words++] = fakes[i].count;
		if (fake->attr.read_format & PERF_FORMAT_ID)
			words[size_in_words++] = (uint64_t)i;
		count++;
	}
	words[0] = count;
	return (ssize_t)(size_in_words * sizeof(*words));
}

int __wrap_perf_ioctl(int fd, unsigned long request, uintptr_t argument)
{
	script_play();
	if (request == PERF_EVENT_IOC_ENABLE || request == PERF_EVENT_IOC_DISABLE)
		fakes[fd].on = request == PERF_EVENT_IOC_ENABLE;
	if (request == PERF_EVENT_IOC_SET_OUTPUT)
		fakes[fd].ring = (int)argument;
	if (request == PERF_EVENT_IOC_ID)
		*(uint64_t *)argument = (uint64_t)fd;
	return 0;
}

int __wrap_perf_map(int fd, size_t size, UNUSED bool writable, void **memory)
{
	*memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (*memory == MAP_FAILED)
		return -errno;
	fakes[fd].map = *memory;
	fakes[fd].ring_size = size - (size_t)sysconf(_SC_PAGESIZE);
	return 0;
}

void __wrap_perf_close(int fd)
{
	fakes[fd].open = false;
	close(fd);
}
/* NOLINTEND(bugprone-reserved-identifier) */
