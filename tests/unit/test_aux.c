/* AUX areas on whole CPUs. The only event is a made-up one, so the machine is not recorded. */
#include <sched.h>

#include "aux_stand_in.h"
#include "capture/auxtrace/aux_rings.h"
#include "capture_fixture.h"

/* The events of the fixture are made to trace the calling thread's CPU. */
static struct error *trace_open(struct fixture *fixture, struct aux_plan aux, int *cpu)
{
	fixture_plan(fixture, TARGET_CPUS, "dummy:u");
	*cpu = sched_getcpu();
	assert_ok(number_set_add(&fixture->target.cpus, *cpu));
	fixture->events.events.items->trace = TRACE_INTEL_PT;
	fixture->plan.events.items->attr =
		(struct event_attr){ STAND_IN_INTEL_PT, .sample_period = 1 };
	fixture->plan.aux = aux;
	fixture->plan.aux.event = fixture->events.events.items;
	TRY(sampler_open(&fixture->plan, NULL, &fixture->sampler));
	return sampler_start(fixture->sampler);
}

/* Appends what the hardware wrote to `all`. */
static void words_trace(int cpu, size_t count, uint64_t *seed, struct output *all)
{
	for (size_t i = 0; i < count; i++) {
		struct trace_request request = { .cpu = cpu, .manner = TRACE_HELD_BACK, .size = 8 };
		uint64_t word = random_next(seed);

		memcpy(request.bytes, &word, sizeof(word));
		assert_true(stand_in_trace(&request));
		output_u64(all, word);
	}
}

static void trace_take(struct fixture *fixture, int cpu, struct output *taken)
{
	struct aux_rings *rings = sampler_aux_rings(fixture->sampler);

	assert_ok(aux_rings_flush(rings));
	for (struct aux_chunk *chunk = aux_rings_take(rings), *next; chunk; chunk = next) {
		assert_int_equal(chunk->record.cpu, cpu);
		assert_int_equal(chunk->record.index, 0);
		output_bytes(taken, chunk->trace, chunk->record.size);
		next = chunk->next;
		free(chunk);
	}
}

static struct error *start_count(void *count, const struct record *record)
{
	*(int *)count += record->type == PERF_RECORD_ITRACE_START;
	return NULL;
}

TEST(a_cpu_that_leaves_and_returns_loses_no_trace_and_no_locked_memory)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	AUTO_OUTPUT struct output all = { 0 }, taken = { 0 };
	uint64_t seed = 1;
	int cpu, starts = 0;

	assert_ok(trace_open(&fixture, (struct aux_plan){ .size = 128 << 10 }, &cpu));
	size_t locked = stand_in_locked;
	for (int i = 0; i < 3; i++) {
		words_trace(cpu, 100, &seed, &all);
		/* A departure that is over by the time it is noticed comes as an arrival alone. */
		if (i != 1) {
			assert_ok(sampler_follow_cpu(fixture.sampler, cpu, false));
			assert_int_equal(stand_in_locked, 0);
		}
		assert_ok(sampler_follow_cpu(fixture.sampler, cpu, true));
		assert_int_equal(stand_in_locked, locked);
	}
	words_trace(cpu, 100, &seed, &all);
	trace_take(&fixture, cpu, &taken);
	assert_int_equal(taken.size, all.size);
	assert_memory_equal(taken.data, all.data, all.size);
	assert_ok(sampler_drain(fixture.sampler, start_count, &starts));
	assert_int_equal(starts, 4);
}

TEST(a_snapshot_is_the_newest_trace_that_no_earlier_one_gave)
{
	AUTO_FIXTURE struct fixture fixture = { 0 };
	size_t size = 2 * (size_t)getpagesize(), lap = size / 8;
	const size_t edges[] = { 0, 1, lap - 2, 1, lap, 0, 2 * lap, lap - 1, lap + 1 };
	uint64_t seed = 2;
	int cpu;

	assert_ok(trace_open(&fixture, (struct aux_plan){ size, .snapshots = true }, &cpu));
	for (size_t i = 0; i < 60; i++) {
		AUTO_OUTPUT struct output all = { 0 }, taken = { 0 };

		words_trace(cpu, i < COUNT_OF(edges) ? edges[i] : random_below(&seed, 3 * lap),
			    &seed, &all);
		trace_take(&fixture, cpu, &taken);
		assert_int_equal(taken.size, MIN(all.size, size));
		if (taken.size)
			assert_memory_equal(taken.data, all.data + all.size - taken.size,
					    taken.size);
	}
}

TEST(an_area_shrinks_to_the_memory_that_may_be_locked)
{
	AUTO_FIXTURE struct fixture usual = { 0 }, chosen = { 0 }, none = { 0 };
	int cpu;

	stand_in_lockable = 1 << 20;
	assert_ok(trace_open(&usual, (struct aux_plan){ 4 << 20, .size_enough = 128 << 10 }, &cpu));
	assert_int_equal(stand_in_locked, ((512 + 128) << 10) + getpagesize());
	assert_false(fixture_noted(&usual, "locked memory"));
	sampler_close(TAKE(usual.sampler));

	assert_ok(trace_open(&chosen, (struct aux_plan){ 4 << 20, .size_enough = 4 << 20 }, &cpu));
	assert_true(fixture_noted(&chosen, "each AUX area has 512 KiB instead of 4096"));
	sampler_close(TAKE(chosen.sampler));

	stand_in_lockable = 3 * (size_t)getpagesize();
	assert_fails(trace_open(&none, (struct aux_plan){ 4 << 20 }, &cpu), ERROR_PERMISSION,
		     "no locked memory is left");
	assert_int_equal(stand_in_locked, 0);
	stand_in_lockable = SIZE_MAX;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cpu_that_leaves_and_returns_loses_no_trace_and_no_locked_memory),
		cmocka_unit_test(a_snapshot_is_the_newest_trace_that_no_earlier_one_gave),
		cmocka_unit_test(an_area_shrinks_to_the_memory_that_may_be_locked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
