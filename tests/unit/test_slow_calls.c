#include "analysis/ended_calls.h"
#include "unit.h"

enum { USUAL, RARE };

/* Every call spends 10 on USUAL, and the rest of its duration on RARE. */
static void call_add(struct slow_calls *slow, uint64_t duration)
{
	struct call_causes causes = { 0 };

	call_causes_add(&causes, USUAL, 10);
	call_causes_add(&causes, RARE, duration - 10);
	assert_ok(slow_calls_add(slow, duration, &causes));
}

TEST(the_top_percent_is_exact_though_few_calls_are_kept)
{
	CLEANUP(slow_calls_free) struct slow_calls slow = { 0 };

	/* Each duration from 10 to 50,009 once, in a scrambled order. */
	for (uint64_t i = 0; i < 50000; i++)
		call_add(&slow, 10 + i * 7919 % 50000);
	slow_calls_conclude(&slow);
	assert_int_equal(slow.longest.count, MAX_SLOW_CALLS);
	assert_int_equal(slow.slow_count, 500);
	assert_int_equal(slow.shortest, 49510);
	assert_int_equal(slow.causes.items[0].id, RARE);
	assert_int_equal(slow.causes.items[0].in_slow, 500 * (49500 + 49999) / 2);
}

TEST(what_all_calls_do_alike_is_no_cause)
{
	CLEANUP(slow_calls_free) struct slow_calls slow = { .threshold = 100 };

	for (int i = 0; i < 10; i++)
		call_add(&slow, i < 2 ? 1010 : 10);
	slow_calls_conclude(&slow);
	assert_int_equal(slow.slow_count, 2);
	assert_int_equal(slow.causes.count, 1);
	assert_int_equal(slow.causes.items[0].excess, 2000);
}

TEST(a_late_wait_finds_its_call_while_the_ring_has_it)
{
	CLEANUP(slow_calls_free) struct slow_calls slow = { 0 };
	CLEANUP(ended_calls_free) struct ended_calls calls = { 0 };

	/* Call i lasts from 10 i to 10 i + 5, and three threads take turns. */
	for (uint64_t i = 0; i < 50000; i++)
		assert_ok(ended_calls_add(
			&calls, (struct ended_call){ (int32_t)(i % 3), 10 * i, 10 * i + 5 },
			&slow));
	assert_int_equal(ended_calls_find(&calls, 0, 300001, 300003)->start, 300000);
	assert_null(ended_calls_find(&calls, 1, 300001, 300003));
	assert_null(ended_calls_find(&calls, 0, 300006, 300009));
	assert_null(ended_calls_find(&calls, 0, 31, 33));
	assert_ok(ended_calls_finish(&calls, &slow));
	assert_int_equal(slow.count, 50000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_top_percent_is_exact_though_few_calls_are_kept),
		cmocka_unit_test(what_all_calls_do_alike_is_no_cause),
		cmocka_unit_test(a_late_wait_finds_its_call_while_the_ring_has_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
