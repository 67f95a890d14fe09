/*
 * Runs a loop, and hands the made-up hardware what a processor would have written about it: Intel
 * PT from libipt's encoder with -DINTEL_PT, or else a load of Arm SPE. Round K takes the loop's
 * branch K % 5 + 1 times, and loads from 0x10000 + 8 * K.
 *
 * Each line of input is a deed and a number, and gets a number in reply. The first reply is the
 * pid.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace_request.h"

extern const char __executable_start[]; /* NOLINT(bugprone-reserved-identifier): the linker's */
void looped(int times);

static int hardware, ancestor;
static unsigned serial;
static const volatile struct perf_event_mmap_page *clock_ring;

static void check(int holds, const char *what)
{
	if (holds)
		return;
	perror(what);
	exit(1);
}

static void thread_prepare(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = 1,
					.mmap_data = 1,
					.sample_id_all = 1 };
	struct sockaddr_un own = { .sun_family = AF_UNIX };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	clock_ring = mmap(NULL, 2 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	check(clock_ring != MAP_FAILED, "perf_event_open");
	hardware = socket(AF_UNIX, SOCK_DGRAM, 0);
	check(bind(hardware, (struct sockaddr *)&own, sizeof(own.sun_family)) == 0, "bind");
}

/* By the kernel's own clock for events: the time that ends the record of a new mapping. */
static uint64_t now(void)
{
	size_t page = (size_t)getpagesize();
	const volatile char *data = (const volatile char *)clock_ring + page;

	munmap(mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), page);
	return *(const volatile uint64_t *)(data + (clock_ring->data_head - 8) % page);
}

#ifdef INTEL_PT
#include <intel-pt.h>

__asm__(".text\n.globl looped\n.type looped, @function\n"
	"looped: dec %edi\njnz looped\nret\n.size looped, . - looped");

static void round_encode(struct trace_request *request, uint64_t ticks)
{
	uint8_t taken = (uint8_t)(serial % 5 + 1);
	const struct pt_packet mode = { ppt_mode,
					.payload.mode = { pt_mol_exec, { { .csl = 1 } } } };
	const struct pt_packet packets[] = {
		{ ppt_psb },
		{ ppt_tsc, .payload.tsc = { ticks } },
		{ ppt_psbend },
		mode,
		{ ppt_tip_pge, .payload.ip = { pt_ipc_sext_48, (uintptr_t)looped } },
		{ ppt_tnt_8, .payload.tnt = { (uint8_t)(taken + 1), (2u << taken) - 2 } },
		{ ppt_tip_pgd, .payload.ip = { pt_ipc_suppressed } },
	};
	struct pt_config config = { sizeof(config), request->bytes,
				    request->bytes + sizeof(request->bytes) };
	struct pt_encoder *encoder = pt_alloc_encoder(&config);

	for (size_t i = 0; i < sizeof(packets) / sizeof(*packets); i++) {
		int size = pt_enc_next(encoder, &packets[i]);

		check(size > 0, "pt_enc_next");
		request->size += (uint32_t)size;
	}
	pt_free_encoder(encoder);
}
#else
__attribute__((noinline)) void looped(int times)
{
	for (volatile int i = 0; i < times; i++)
		continue;
}

static void packet_add(struct trace_request *request, uint8_t header, uint64_t payload)
{
	size_t size = (size_t)1 << (header >> 4 & 3);

	request->bytes[request->size++] = header;
	memcpy(request->bytes + request->size, &payload, size);
	request->size += (uint32_t)size;
}

static void round_encode(struct trace_request *request, uint64_t ticks)
{
	enum { PC = 0xb0, OPERATION = 0x49, EVENTS = 0x52, LATENCY = 0x98, ADDRESS = 0xb2 };
	enum { TIMESTAMP = 0x71, LOAD = 0, RETIRED_AND_IN_CACHE = 0x6 };

	packet_add(request, PC, (uintptr_t)looped | UINT64_C(1) << 63);
	packet_add(request, OPERATION, LOAD);
	packet_add(request, EVENTS, RETIRED_AND_IN_CACHE);
	packet_add(request, LATENCY, 7);
	packet_add(request, ADDRESS, 0x10000 + 8 * (uint64_t)serial);
	packet_add(request, TIMESTAMP, ticks);
}
#endif

/* Whether the hardware wrote it. */
static int round_run(enum trace_manner manner)
{
	struct sockaddr_un address = { AF_UNIX, TRACE_SOCKET };
	struct trace_request request = {
		.pid = getpid(),
		.tid = gettid(),
		.cpu = sched_getcpu(),
		.ancestor = ancestor,
		.time = now(),
		.file_offset = (uintptr_t)looped - (uintptr_t)__executable_start,
		.manner = manner,
	};
	char written = 0;

	looped((int)(serial % 5 + 2));
	round_encode(&request, 2 * (request.time - TRACE_TIME_ZERO));
	check(sendto(hardware, &request, sizeof(request), 0, (struct sockaddr *)&address,
		     sizeof(address)) > 0 &&
		      recv(hardware, &written, 1, 0) == 1,
	      "the hardware");
	serial += (unsigned)written;
	return written;
}

static int rounds_run(int count, enum trace_manner manner)
{
	for (int i = 0; i < count; i++) {
		while (!round_run(manner))
			usleep(1000);
	}
	return getpid();
}

static int child_run(int count)
{
	int child = fork();

	if (child == 0) {
		thread_prepare();
		rounds_run(count, TRACE_IF_ROOM);
		_exit(0);
	}
	waitpid(child, NULL, 0);
	serial += (unsigned)count;
	return child;
}

static int cpu_take(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	check(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
	return getpid();
}

static int deed_do(const char *line)
{
	int number = (int)strtol(line + strcspn(line, " "), NULL, 10);

	if (strncmp(line, "cpu", 3) == 0)
		return cpu_take(number);
	if (strncmp(line, "child", 5) == 0)
		return child_run(number);
	if (strncmp(line, "try", 3) == 0)
		return round_run(TRACE_IF_ROOM);
	if (strncmp(line, "flood", 5) == 0)
		return rounds_run(1, TRACE_UNTIL_FULL);
	return rounds_run(number, strncmp(line, "hold", 4) == 0 ? TRACE_HELD_BACK : TRACE_IF_ROOM);
}

int main(void)
{
	char line[64];

	ancestor = getpid();
	thread_prepare();
	setlinebuf(stdout);
	printf("%d\n", ancestor);
	while (fgets(line, sizeof(line), stdin))
		printf("%d\n", deed_do(line));
	return 0;
}
