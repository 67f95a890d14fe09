/* The life of the latency sampler on the real kernel, with page faults for its precise event. */
#include <sys/mman.h>

#include "capture/count/tpebs.h"
#include "capture_fixture.h"
#include "kernel/permissions.h"

#define FAULTS(name) "page-faults/period=1,name=" name "/uR"

enum { BURST = 300, SLACK = 100 };

static struct error *sample_count(void *counts, const struct latency_sample *sample)
{
	assert_int_equal(sample->cycles, 0);
	assert_int_equal(sample->tid, getpid());
	((uint64_t *)counts)[sample->event]++;
	return NULL;
}

static void burst(void)
{
	volatile char *page =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < BURST; i++) {
		*page = 1;
		madvise((void *)page, 1, MADV_DONTNEED);
	}
	munmap((void *)page, 1);
}

#define assert_bursts(count, bursts) \
	assert_in_range(count, (bursts)*BURST, (bursts) * (BURST + SLACK))

TEST(each_use_closes_on_its_own_and_the_last_stops_the_sampler)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	AUTO(latencies_close) struct latencies *latencies = NULL;
	uint64_t counts[3] = { 0 }, fds = fds_in_use();

	fixture_plan(&fixture, TARGET_THREADS, FAULTS("a") ",task-clock:u," FAULTS("a"));
	assert_ok(latencies_open(&fixture.plan, sample_count, counts, &latencies));
	assert_ok(latencies_start(latencies));
	burst();
	assert_ok(latencies_release(latencies, 0));
	assert_ok(latencies_release(latencies, 0));
	assert_ok(latencies_release(latencies, 1));
	assert_true(latencies_fd(latencies) >= 0);
	burst();
	assert_ok(latencies_release(latencies, 2));
	assert_bursts(counts[0], 1);
	assert_int_equal(counts[1], 0);
	assert_bursts(counts[2], 2);
	assert_int_equal(latencies_fd(latencies), -1);
	assert_int_equal(fds_in_use(), fds);
}

TEST(samples_find_their_event_whatever_it_is_called)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	AUTO(latencies_close) struct latencies *latencies = NULL;
	uint64_t counts[2] = { 0 };

	fixture_plan(&fixture, TARGET_THREADS, "alignment-faults/period=1,name=a/uR," FAULTS("a"));
	assert_ok(latencies_open(&fixture.plan, sample_count, counts, &latencies));
	assert_ok(latencies_start(latencies));
	burst();
	assert_ok(latencies_drain(latencies));
	assert_int_equal(counts[0], 0);
	assert_bursts(counts[1], 1);
}

TEST(uses_are_switched_apart)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	AUTO(latencies_close) struct latencies *latencies = NULL;
	uint64_t counts[2] = { 0 };

	fixture_plan(&fixture, TARGET_THREADS, FAULTS("a") "," FAULTS("b"));
	fixture.plan.options.start_disabled = true;
	assert_ok(latencies_open(&fixture.plan, sample_count, counts, &latencies));
	assert_ok(latencies_start(latencies));
	burst();
	assert_ok(latencies_switch(latencies, NULL, true));
	burst();
	assert_ok(latencies_switch(latencies, "a", false));
	burst();
	assert_ok(latencies_switch(latencies, NULL, false));
	burst();
	assert_ok(latencies_drain(latencies));
	assert_bursts(counts[0], 1);
	assert_bursts(counts[1], 2);
}

TEST(a_failed_open_leaves_nothing_open)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	struct latencies *latencies;
	uint64_t fds = fds_in_use();

	fixture_plan(&fixture, TARGET_THREADS, FAULTS("a") ",software/config=9999/uR");
	assert_fails(latencies_open(&fixture.plan, sample_count, NULL, &latencies),
		     ERROR_UNSUPPORTED, "config=9999");
	assert_null(latencies);
	assert_int_equal(fds_in_use(), fds);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_use_closes_on_its_own_and_the_last_stops_the_sampler),
		cmocka_unit_test(samples_find_their_event_whatever_it_is_called),
		cmocka_unit_test(uses_are_switched_apart),
		cmocka_unit_test(a_failed_open_leaves_nothing_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
