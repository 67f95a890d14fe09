/* From sampling options to attrs, including those for hardware that a test machine may lack. */
#include <time.h>

#include "capture/sample/sampling.h"
#include "capture/sample/sampling_parse.h"
#include "unit.h"
#include "wire/arch.h"

struct fixture {
	struct event_list events;
	struct target target;
	struct sampling_limits limits;
	struct notes notes;
	struct plan plan;
};

static void fixture_free(struct fixture *fixture)
{
	plan_free(&fixture->plan);
	event_list_free(&fixture->events);
	notes_free(&fixture->notes);
}

#define FIXTURE(name) CLEANUP(fixture_free) struct fixture name = { .limits.frequency = 100000 }

static struct error *configure(struct fixture *fixture, const char *events,
			       struct sampling_options options)
{
	AUTO(catalogue_free) struct catalogue *catalogue = NULL;

	plan_free(&fixture->plan);
	event_list_free(&fixture->events);
	fixture->events = (struct event_list){ 0 };
	fixture->plan = (struct plan){ 0 };
	TRY(catalogue_new(&(struct catalogue_options){ 0 }, &catalogue));
	if (events)
		TRY(event_list_parse(&fixture->events, catalogue, events));
	TRY(sampling_add_events(&options, catalogue, &fixture->events));
	TRY(plan_make(&fixture->plan, &fixture->events, &fixture->target,
		      &(struct plan_options){ .notes = &fixture->notes }));
	return sampling_configure(&options, fixture->limits, &fixture->plan);
}

#define CONFIGURE(events, ...) configure(&fixture, events, (struct sampling_options){ __VA_ARGS__ })
#define ATTR(index) (fixture.plan.events.items[index].attr)

TEST(the_default_is_cycles_with_a_sideband_beside_it)
{
	FIXTURE(fixture);

	assert_ok(CONFIGURE(NULL, 0));
	uint32_t sideband = plan_find(&fixture.plan, ROLE_SIDEBAND);
	assert_true(fixture.plan.events.items[0].clock_may_stand_in);
	assert_true(ATTR(0).freq && !ATTR(0).mmap);
	assert_in_range(ATTR(0).sample_freq, 3500, 4600);
	assert_true(ATTR(0).use_clockid && ATTR(0).clockid == CLOCK_MONOTONIC);
	assert_true(ATTR(sideband).mmap2 && ATTR(sideband).comm_exec && ATTR(sideband).task);
	assert_true(ATTR(sideband).sample_id_all && !ATTR(sideband).sample_period);
	assert_int_equal(sampling_ring_size(&fixture.plan, 2), 512 << 10);

	assert_ok(CONFIGURE("cycles", 0));
	assert_true(fixture.plan.events.items[0].clock_may_stand_in);
	assert_ok(CONFIGURE("instructions", 0));
	assert_false(fixture.plan.events.items[0].clock_may_stand_in);
}

TEST(unwinding_copies_the_stack_and_keeps_the_kernels_chain)
{
	FIXTURE(fixture);

	assert_ok(CONFIGURE("cpu-clock", .call_graph.mode = CALL_GRAPH_UNWIND));
	assert_true(sampling_unwinds(&ATTR(0)) && ATTR(0).sample_type & PERF_SAMPLE_CALLCHAIN);
	assert_in_range(ATTR(0).sample_freq, 880, 1150);
	assert_int_equal(ATTR(0).sample_stack_user, 65528);
	assert_int_equal(ATTR(0).sample_regs_user, arch_unwind_registers(ARCH_HOST));
	assert_int_equal(sampling_ring_size(&fixture.plan, 2), 4 << 20);
	assert_int_equal(sampling_ring_size(&fixture.plan, 256), 1 << 20);

	assert_ok(CONFIGURE("cpu-clock", .call_graph.mode = CALL_GRAPH_UNWIND, .frequency = 99));
	assert_int_equal(sampling_ring_size(&fixture.plan, 2), 2 << 20);
	assert_int_equal(sampling_ring_size(&fixture.plan, 64), 512 << 10);

	assert_ok(CONFIGURE("cpu-clock", .call_graph.mode = CALL_GRAPH_DWARF));
	assert_false(sampling_unwinds(&ATTR(0)));
	assert_in_range(ATTR(0).sample_freq, 3500, 4600);
	assert_int_equal(ATTR(0).sample_stack_user, 8192);
	assert_true(ATTR(1).mmap_data);
}

TEST(terms_outrank_options)
{
	FIXTURE(fixture);

	assert_ok(CONFIGURE("cpu-clock/freq=9,call-graph=no/,faults/max-stack=5/,cs/period=3/",
			    .period = 700, .call_graph.mode = CALL_GRAPH_FP));
	assert_true(ATTR(0).freq && ATTR(0).sample_freq == 9);
	assert_false(ATTR(0).sample_type & PERF_SAMPLE_CALLCHAIN);
	assert_true(!ATTR(1).freq && ATTR(1).sample_period == 700 && ATTR(1).sample_max_stack == 5);
	assert_int_equal(ATTR(2).sample_period, 3);
	assert_fails(CONFIGURE("cs/overwrite/,faults", 0), ERROR_USAGE, "overwrite");
	assert_fails(CONFIGURE("cs/time=0/", 0), ERROR_USAGE, "time=0");
}

TEST(the_kernels_limit_on_frequency)
{
	FIXTURE(fixture);

	fixture.limits.frequency = 500;
	assert_ok(CONFIGURE("cpu-clock", .frequency = SAMPLING_FREQUENCY_MAX));
	assert_true(ATTR(0).sample_freq == 500 && fixture.notes.list.count == 0);
	assert_ok(CONFIGURE("cpu-clock", .frequency = 501));
	assert_true(ATTR(0).sample_freq == 500 && fixture.notes.list.count == 1);
	assert_fails(CONFIGURE("cpu-clock", .frequency = 501, .strict_frequency = true),
		     ERROR_FAILED, "500");
}

TEST(only_the_leader_of_a_read_group_samples)
{
	FIXTURE(fixture);

	assert_ok(CONFIGURE("{cpu-clock,faults}:S,cs", .branches = PERF_SAMPLE_BRANCH_ANY));
	assert_true(ATTR(0).sample_period && !ATTR(1).sample_period && ATTR(2).sample_period);
	assert_true(ATTR(0).read_format & ATTR(1).read_format & PERF_FORMAT_GROUP);
	assert_true(ATTR(0).branch_sample_type && !ATTR(1).branch_sample_type);
	assert_false(ATTR(2).sample_type & PERF_SAMPLE_READ);
}

TEST(branch_stacks)
{
	FIXTURE(fixture);
	uint64_t branches;

	assert_ok(branch_filter_parse("u", &branches));
	assert_int_equal(branches, PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY);
	assert_ok(branch_filter_parse("any_ret,k,counter", &branches));
	assert_int_equal(branches, 0x80022);
	assert_ok(CONFIGURE("cpu-clock,cs/branch_type=no/", .branches = branches));
	assert_true(ATTR(0).branch_sample_type == branches && !ATTR(1).branch_sample_type);
	assert_true(ATTR(0).sample_type & ~ATTR(1).sample_type & PERF_SAMPLE_BRANCH_STACK);

	assert_ok(CONFIGURE("cpu-clock", .call_graph.mode = CALL_GRAPH_LBR));
	assert_int_equal(ATTR(0).branch_sample_type, 0xc801);
	assert_fails(
		CONFIGURE("cpu-clock", .call_graph.mode = CALL_GRAPH_LBR, .branches = branches),
		ERROR_USAGE, "lbr");
}

TEST(ring_sizes_are_powers_of_two)
{
	size_t page = (size_t)getpagesize(), size;

	assert_ok(ring_size_parse("3", &size));
	assert_int_equal(size, 4 * page);
	assert_ok(ring_size_parse("1B", &size));
	assert_int_equal(size, page);
	assert_ok(ring_size_parse("1025K", &size));
	assert_int_equal(size, 2 << 20);
	assert_fails(ring_size_parse("0", &size), ERROR_USAGE, "'0'");
	assert_fails(ring_size_parse("", &size), ERROR_USAGE, "''");
	assert_fails(ring_size_parse("18446744073709551615", &size), ERROR_USAGE, "4G");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_default_is_cycles_with_a_sideband_beside_it),
		cmocka_unit_test(unwinding_copies_the_stack_and_keeps_the_kernels_chain),
		cmocka_unit_test(terms_outrank_options),
		cmocka_unit_test(the_kernels_limit_on_frequency),
		cmocka_unit_test(only_the_leader_of_a_read_group_samples),
		cmocka_unit_test(branch_stacks),
		cmocka_unit_test(ring_sizes_are_powers_of_two),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
