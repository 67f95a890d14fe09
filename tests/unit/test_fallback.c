/*
 * Fallbacks, against a stand-in for what no test machine has: Linux 4.18, and a PMU with one level
 * of precision. This file wraps the seam's open: it judges the attr as they would and passes
 * what they accept to the real kernel, with the CPU clock in the place of a hardware event.
 */
#include <errno.h>

#include "capture_fixture.h"
#include "kernel/perf.h"

static bool has_pmu;

static int verdict_of_linux_4_18(const struct event_attr *attr)
{
	if (attr->flags >> 29 || attr->sample_type >> 20 || attr->read_format >> 4 ||
	    (attr->inherit && (attr->sample_type & PERF_SAMPLE_READ)))
		return EINVAL;
	if (attr->type != PERF_TYPE_SOFTWARE && !has_pmu)
		return ENOENT;
	return attr->type != PERF_TYPE_SOFTWARE && attr->precise_ip > 1 ? EOPNOTSUPP : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
int __wrap_perf_open(const struct event_attr *attr, int pid, int cpu, int group,
		     unsigned long flags);
int __real_perf_open(const struct event_attr *attr, int pid, int cpu, int group,
		     unsigned long flags);

int __wrap_perf_open(const struct event_attr *attr, int pid, int cpu, int group,
		     unsigned long flags)
{
	struct event_attr passed = *attr;
	int refusal = verdict_of_linux_4_18(attr);

	if (attr->type != PERF_TYPE_SOFTWARE) {
		passed.type = PERF_TYPE_SOFTWARE;
		passed.config = PERF_COUNT_SW_CPU_CLOCK;
	}
	return refusal ? -refusal : __real_perf_open(&passed, pid, cpu, group, flags);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static struct planned_event *plan_sampling(struct fixture *fixture, const char *events)
{
	fixture_plan(fixture, TARGET_PROCESSES, events);
	struct planned_event *planned = fixture->plan.events.items;
	planned->attr.sample_period = 1000000;
	planned->attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	return planned;
}

TEST(an_old_kernel_loses_only_what_it_lacks)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	struct event_attr *attr = &plan_sampling(&fixture, "cpu-clock:u")->attr;
	uint64_t lost;

	attr->mmap = attr->mmap2 = attr->build_id = attr->ksymbol = attr->context_switch = true;
	attr->sample_type |= PERF_SAMPLE_WEIGHT_STRUCT;
	attr->read_format = PERF_FORMAT_ID | READ_FORMAT_LOST;
	assert_ok(sampler_open(&fixture.plan, NULL, &fixture.sampler));

	assert_true(attr->mmap2 && attr->context_switch && attr->inherit);
	assert_int_equal(attr->sample_type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_WEIGHT);
	assert_int_equal(attr->read_format, PERF_FORMAT_ID);
	assert_false(sampler_lost(fixture.sampler, 0, &lost));
	assert_int_equal(fixture.notes.list.count, 1);
	assert_true(fixture_noted(&fixture, "retire latency: that needs Linux 5.12"));
}

TEST(reading_in_samples_costs_inheritance_and_says_so)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	struct event_attr *attr = &plan_sampling(&fixture, "cpu-clock:u")->attr;

	attr->sample_type |= PERF_SAMPLE_READ;
	assert_ok(sampler_open(&fixture.plan, NULL, &fixture.sampler));
	assert_false(attr->inherit);
	assert_true(fixture_noted(&fixture, "that needs Linux 6.12"));
}

TEST(the_most_precision_is_found_but_an_exact_wish_is_kept)
{
	AUTO_FIXTURE struct fixture most = { 0 }, exact = { 0 };

	has_pmu = true;
	struct planned_event *planned = plan_sampling(&most, "cycles:uP");
	assert_ok(sampler_open(&most.plan, NULL, &most.sampler));
	assert_int_equal(planned->attr.precise_ip, 1);

	plan_sampling(&exact, "cycles:upp");
	assert_fails(sampler_open(&exact.plan, NULL, &exact.sampler), ERROR_UNSUPPORTED,
		     "cannot sample 'cycles:upp'");
}

TEST(the_clock_stands_in_only_where_it_may)
{
	AUTO_FIXTURE struct fixture allowed = { 0 }, named = { 0 };

	has_pmu = false;
	struct planned_event *planned = plan_sampling(&allowed, "cycles:uP");
	planned->clock_may_stand_in = true;
	assert_ok(sampler_open(&allowed.plan, NULL, &allowed.sampler));
	assert_string_equal(planned->name, "cpu-clock:u");
	assert_true(fixture_noted(&allowed, "instead of 'cycles'"));

	plan_sampling(&named, "cycles:u");
	assert_fails(sampler_open(&named.plan, NULL, &named.sampler), ERROR_UNSUPPORTED,
		     "'cycles:u'");
}

TEST(a_group_outlives_a_leader_that_is_not_supported)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	struct readings readings;

	has_pmu = false;
	fixture_plan(&fixture, TARGET_THREADS, "{cycles,task-clock,cpu-clock}:u");
	assert_ok(counters_open(&fixture.plan, &fixture.counters));
	assert_ok(counters_start(fixture.counters));
	assert_ok(counters_read(fixture.counters, &readings));
	assert_int_equal(fixture.plan.events.items[0].fate, FATE_NOT_SUPPORTED);
	assert_int_equal(readings.count, 2);
	assert_true(readings.items[0].count.running > 0);
	assert_int_equal(readings.items[0].count.running, readings.items[1].count.running);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_old_kernel_loses_only_what_it_lacks),
		cmocka_unit_test(reading_in_samples_costs_inheritance_and_says_so),
		cmocka_unit_test(the_most_precision_is_found_but_an_exact_wish_is_kept),
		cmocka_unit_test(the_clock_stands_in_only_where_it_may),
		cmocka_unit_test(a_group_outlives_a_leader_that_is_not_supported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
