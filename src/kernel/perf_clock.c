#include "kernel/perf_clock.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "kernel/perf.h"
#include "kernel/ring.h"

enum { TRIES = 8 };

/* Makes the kernel write an mmap record. Gives the record's time, or 0. */
static uint64_t record_provoke(struct ring *ring, const struct event_attr *attr, uint64_t *before,
			       uint64_t *after)
{
	uint64_t time = 0;

	*before = clock_read(CLOCK_MONOTONIC_RAW);
	void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*after = clock_read(CLOCK_MONOTONIC_RAW);
	if (page == MAP_FAILED)
		return 0;
	munmap(page, 1);
	ring_refresh(ring);
	for (const struct record *record; (record = ring_next(ring));)
		time = record_time(record, attr);
	return time;
}

/* The quickest try is the least likely to have been interrupted between the clocks. */
static struct error *offset_measure(struct ring *ring, const struct event_attr *attr,
				    uint64_t *offset)
{
	uint64_t quickest = UINT64_MAX, before, after;

	for (int i = 0; i < TRIES; i++) {
		uint64_t time = record_provoke(ring, attr, &before, &after);

		if (!time || after - before >= quickest)
			continue;
		quickest = after - before;
		*offset = time - (before + quickest / 2);
	}
	return quickest < UINT64_MAX ?
		       NULL :
		       error_new(ERROR_FAILED, "the kernel gave no time of its own");
}

struct error *perf_clock_offset(uint64_t *offset)
{
	const struct event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof(attr),
					 .config = PERF_COUNT_SW_DUMMY,
					 .sample_type = PERF_SAMPLE_TIME,
					 .exclude_kernel = true,
					 .exclude_hv = true,
					 .mmap_data = true,
					 .sample_id_all = true };
	int fd = perf_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	struct ring ring = { 0 };
	int failure = fd < 0 ? -fd : ring_map(&ring, fd, (size_t)getpagesize(), false);
	struct error *error = failure ? error_system(failure, "cannot read the events' clock") :
					offset_measure(&ring, &attr, offset);

	ring_unmap(&ring);
	if (fd >= 0)
		perf_close(fd);
	return error;
}

/* The kernel makes `lock` odd while it writes the page. */
struct time_conversion perf_clock_conversion(struct perf_event_mmap_page *page)
{
	const volatile struct perf_event_mmap_page *changing = page;
	struct time_conversion conversion;
	uint32_t lock;

	do {
		lock = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		conversion = (struct time_conversion){
			.shift = changing->time_shift,
			.multiplier = changing->time_mult,
			.zero = changing->time_zero,
			.cycles = changing->time_cycles,
			.mask = changing->time_mask,
			.is_known = changing->cap_user_time_zero,
			.is_short = changing->cap_user_time_short,
		};
		/* Adding 0 is a read that the reads above cannot pass. */
	} while (lock % 2 || __atomic_fetch_add(&page->lock, 0, __ATOMIC_ACQ_REL) != lock);
	return conversion.is_known && conversion.multiplier ? conversion :
							      (struct time_conversion){ 0 };
}
