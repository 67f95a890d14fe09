#include "kernel/own_counter.h"

#include <sys/mman.h>

#include "base/file.h"
#include "kernel/perf.h"

/* The page changes only when this very thread is interrupted, so no fence is needed. */
#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")

#if defined(__x86_64__)

void own_counter_request(UNUSED struct event_attr *attr)
{
}

static uint64_t hardware_counter(uint32_t index)
{
	return __builtin_ia32_rdpmc((int)index);
}

static uint64_t hardware_clock(void)
{
	return __builtin_ia32_rdtsc();
}

#else

/* config1's "rdpmc" term, and the index that stands for the cycle counter. */
enum { USER_ACCESS = 1 << 1, CYCLE_COUNTER = 31 };

#define SYSTEM_REGISTER(name, value) __asm__ volatile("mrs %0, " name : "=r"(value))

void own_counter_request(struct event_attr *attr)
{
	int64_t allowed;

	if (file_read_integer(&allowed, "/proc/sys/kernel/perf_user_access") && allowed)
		attr->config1 |= USER_ACCESS;
}

/* Each counter is a register with a name of its own. */
#define COUNTER(number)                                            \
	case number:                                               \
		SYSTEM_REGISTER("pmevcntr" #number "_el0", value); \
		break
#define TEN_COUNTERS(tens) \
	COUNTER(tens##0);  \
	COUNTER(tens##1);  \
	COUNTER(tens##2);  \
	COUNTER(tens##3);  \
	COUNTER(tens##4);  \
	COUNTER(tens##5);  \
	COUNTER(tens##6);  \
	COUNTER(tens##7);  \
	COUNTER(tens##8);  \
	COUNTER(tens##9)

static uint64_t hardware_counter(uint32_t index)
{
	uint64_t value;

	switch (index) {
		TEN_COUNTERS();
		TEN_COUNTERS(1);
		TEN_COUNTERS(2);
		COUNTER(30);
	case CYCLE_COUNTER:
		SYSTEM_REGISTER("pmccntr_el0", value);
		break;
	default: /* pmicntr_el0, the instruction counter of Armv9.4 */
		SYSTEM_REGISTER("s3_3_c9_c4_0", value);
	}
	return value;
}

static uint64_t hardware_clock(void)
{
	uint64_t value;

	SYSTEM_REGISTER("cntvct_el0", value);
	return value;
}

#endif

const struct perf_event_mmap_page *own_counter_map(int fd)
{
	void *memory;

	if (perf_map(fd, (size_t)getpagesize(), false, &memory) < 0)
		return NULL;
	const struct perf_event_mmap_page *page = memory;
	if (page->cap_user_rdpmc && page->cap_user_time)
		return page;
	own_counter_unmap(page);
	return NULL;
}

/* The time since the kernel last wrote the page's times. */
static uint64_t time_passed(const struct perf_event_mmap_page *page)
{
	uint64_t cycles = hardware_clock();

	if (page->cap_user_time_short)
		cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
	return page->time_offset +
	       (uint64_t)((__uint128_t)cycles * page->time_mult >> page->time_shift);
}

bool own_counter_read(const struct perf_event_mmap_page *page, struct own_count *count)
{
	for (uint32_t sequence;;) {
		sequence = page->lock;
		COMPILER_BARRIER();
		uint32_t index = page->index, width = page->pmc_width;
		if (index == 0 || width == 0 || !page->cap_user_rdpmc || !page->cap_user_time)
			return false;
		uint64_t passed = time_passed(page), sign = UINT64_C(1) << (width - 1);
		uint64_t counted = ((hardware_counter(index - 1) & (2 * sign - 1)) ^ sign) - sign;
		*count = (struct own_count){ (uint64_t)page->offset + counted,
					     page->time_enabled + passed,
					     page->time_running + passed };
		COMPILER_BARRIER();
		if (page->lock == sequence)
			return true;
	}
}

void own_counter_unmap(const struct perf_event_mmap_page *page)
{
	if (page)
		munmap((void *)page, (size_t)getpagesize());
}
