/* Counters and the sampler on the real kernel, measuring this process's page faults. */
#include <pthread.h>
#include <sys/mman.h>

#include "capture_fixture.h"

/* The faults that the test's own code and stack may add. */
enum { STRAY = 200 };

struct address_sample {
	struct record header;
	uint64_t address;
};

struct addresses {
	const char *page;
	VECTOR(size_t) offsets;
};

static char *page_new(void)
{
	return mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Fault number i is at offset i of the page. */
static void fault(char *page, size_t first, size_t count)
{
	for (size_t i = first; i < first + count; i++) {
		((volatile char *)page)[i % 4096] = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
}

static uint64_t total(struct fixture *fixture, uint32_t event)
{
	struct readings readings;
	uint64_t sum = 0;

	assert_ok(counters_read(fixture->counters, &readings));
	for (size_t i = 0; i < readings.count; i++)
		sum += readings.items[i].event == event ? readings.items[i].count.value : 0;
	return sum;
}

TEST(a_group_is_switched_reset_and_read)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	char *page = page_new();

	fixture_plan(&fixture, TARGET_THREADS, "{page-faults:u,minor-faults:u}");
	assert_ok(counters_open(&fixture.plan, &fixture.counters));
	fault(page, 0, 1000);
	assert_int_equal(total(&fixture, 0), 0);
	assert_ok(counters_start(fixture.counters));
	fault(page, 0, 1000);
	assert_ok(counters_switch(fixture.counters, "minor-faults:u", false));
	fault(page, 0, 1000);
	assert_ok(counters_switch(fixture.counters, NULL, false));
	fault(page, 0, 1000);
	assert_in_range(total(&fixture, 0), 2000, 2000 + STRAY);
	assert_in_range(total(&fixture, 1), 1000, 1000 + STRAY);

	assert_ok(counters_reset(fixture.counters));
	assert_ok(counters_switch(fixture.counters, NULL, true));
	fault(page, 0, 500);
	assert_in_range(total(&fixture, 0), 500, 500 + STRAY);
	assert_in_range(total(&fixture, 1), 500, 500 + STRAY);
}

static void *fault_after_barrier(void *barrier)
{
	pthread_barrier_wait(barrier);
	fault(page_new(), 0, 1000);
	return NULL;
}

TEST(this_process_includes_threads_old_and_new)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	pthread_barrier_t barrier;
	pthread_t old, new;

	fixture_plan(&fixture, TARGET_PROCESSES, "page-faults:u");
	pthread_barrier_init(&barrier, NULL, 2);
	assert_int_equal(pthread_create(&old, NULL, fault_after_barrier, &barrier), 0);
	assert_ok(counters_open(&fixture.plan, &fixture.counters));
	fault(page_new(), 0, 1000);
	assert_ok(counters_start(fixture.counters));
	assert_int_equal(pthread_create(&new, NULL, fault_after_barrier, &barrier), 0);
	pthread_join(old, NULL);
	pthread_join(new, NULL);
	assert_in_range(total(&fixture, 0), 2000, 2900);
}

static struct error *collect(void *context, const struct record *record)
{
	struct addresses *addresses = context;
	uint64_t offset =
		((const struct address_sample *)record)->address - (uintptr_t)addresses->page;

	if (record->type != PERF_RECORD_SAMPLE || offset >= 4096)
		return NULL;
	return vector_push(&addresses->offsets, offset);
}

/* One ring of one page. A sample takes 24 bytes, so some wrap. */
static void sample_faults(struct fixture *fixture, bool backward)
{
	fixture_plan(fixture, TARGET_THREADS, "page-faults:u");
	fixture->target.per_thread = true;
	struct event_attr *attr = &fixture->plan.events.items[0].attr;
	attr->sample_period = 1;
	attr->sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU;
	attr->read_format = READ_FORMAT_LOST;
	attr->write_backward = backward;
	assert_ok(sampler_open(&fixture->plan, &(struct sampler_options){ .ring_size = 1 },
			       &fixture->sampler));
	assert_int_equal(sampler_ids(fixture->sampler).count, 1);
	assert_ok(sampler_start(fixture->sampler));
}

static void assert_consecutive(const struct addresses *addresses, size_t end)
{
	for (size_t i = 0; i < addresses->offsets.count; i++)
		assert_int_equal(addresses->offsets.items[i],
				 (end - addresses->offsets.count + i) % 4096);
}

TEST(a_ring_gives_every_record_in_order_and_counts_the_rest)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	char *page = page_new();
	struct addresses addresses = { page };
	uint64_t lost;

	sample_faults(&fixture, false);
	for (size_t done = 0; done < 4000; done += 50) {
		fault(page, done, 50);
		assert_ok(sampler_drain(fixture.sampler, collect, &addresses));
	}
	assert_int_equal(addresses.offsets.count, 4000);
	assert_consecutive(&addresses, 4000);

	fault(page, 0, 4000);
	assert_ok(sampler_stop(fixture.sampler));
	assert_ok(sampler_drain(fixture.sampler, collect, &addresses));
	if (sampler_lost(fixture.sampler, 0, &lost))
		assert_in_range(addresses.offsets.count + lost, 8000, 8000 + STRAY);
	vector_free(&addresses.offsets);
}

TEST(a_snapshot_gives_the_newest_records_once)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	char *page = page_new();
	struct addresses addresses = { page };

	sample_faults(&fixture, true);
	fault(page, 0, 4000);
	assert_ok(sampler_snapshot(fixture.sampler, collect, &addresses));
	size_t room = sampler_ring_size(fixture.sampler) / 24;
	assert_in_range(addresses.offsets.count, room / 2, room);
	assert_consecutive(&addresses, 4000);

	addresses.offsets.count = 0;
	fault(page, 0, 7);
	assert_ok(sampler_snapshot(fixture.sampler, collect, &addresses));
	assert_int_equal(addresses.offsets.count, 7);
	assert_consecutive(&addresses, 7);
	vector_free(&addresses.offsets);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_group_is_switched_reset_and_read),
		cmocka_unit_test(this_process_includes_threads_old_and_new),
		cmocka_unit_test(a_ring_gives_every_record_in_order_and_counts_the_rest),
		cmocka_unit_test(a_snapshot_gives_the_newest_records_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
