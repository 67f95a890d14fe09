/* A crowd of short tasks, of which only some are sampled, keeps its total and its shares. */
#include <math.h>

#include "base/clock.h"
#include "capture/sample/thinning.h"
#include "unit.h"

#define PERIOD (100 * MICROSECOND)

enum { TASKS = 20000, MAX_ONE_IN = 8 };

struct outcome {
	uint64_t chosen, time;
	double weights[2], unsampled[2]; /* by kind of task */
};

/* The kinds take turns, and have 4 and 8 periods. So many of each kind's can be sampled. */
static struct outcome crowd_run(uint64_t seed, uint64_t seen_of_4, uint64_t seen_of_8)
{
	struct thinning thinning = thinning_start(6 * PERIOD, seen_of_4 + seen_of_8 == 12);
	struct outcome outcome = { 0 };
	struct dice dice = { seed };

	for (uint64_t task = 0; task < TASKS; task++) {
		uint64_t kind = task % 2, length = (kind + 1) * 4 * PERIOD;
		bool is_chosen = thinning_draw(&thinning, &dice, MAX_ONE_IN);
		uint64_t nominal = PERIOD * thinning.one_in;
		double weight = 0;

		for (uint64_t i = 0; is_chosen && i < (kind ? seen_of_8 : seen_of_4); i++)
			weight += (double)nominal * thinning_correct(&thinning, kind, nominal);
		outcome.weights[kind] += weight;
		thinning_charge(&thinning, length);
		outcome.unsampled[kind] += (double)thinning_see_exit(
			&thinning,
			&(struct thinned_task){ kind, length, (uint64_t)weight, length, true });
		outcome.chosen += is_chosen;
		outcome.time += length;
	}
	thinning_free(&thinning);
	return outcome;
}

static void assert_share(double part, uint64_t whole, double share, double tolerance)
{
	assert_true(fabs(part / (double)whole - share) <= tolerance);
}

TEST(few_tasks_are_chosen_and_they_stand_for_all)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		struct outcome outcome = crowd_run(seed, 4, 8);

		assert_in_range(outcome.chosen, TASKS / MAX_ONE_IN, TASKS / (MAX_ONE_IN - 1));
		assert_share(outcome.weights[0] + outcome.weights[1], outcome.time, 1, 0.005);
		assert_share(outcome.weights[0], outcome.time, 1.0 / 3, 0.005);
	}
}

TEST(time_that_cannot_be_sampled_goes_to_no_sample)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		struct outcome outcome = crowd_run(seed, 1, 2);

		assert_share(outcome.weights[0] + outcome.weights[1], outcome.time, 0.25, 0.01);
		assert_share(outcome.unsampled[0] + outcome.unsampled[1], outcome.time, 0.75, 0.02);
	}
}

TEST(time_that_cannot_be_sampled_goes_to_the_tasks_that_took_it)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		struct outcome outcome = crowd_run(seed, 4, 0);

		assert_share(outcome.unsampled[0], outcome.time, 0, 0.02);
		assert_share(outcome.unsampled[1], outcome.time, 2.0 / 3, 0.03);
	}
}

TEST(programs_that_seldom_run_are_left_out_and_many_end_the_thinning)
{
	struct thinning thinning = thinning_start(PERIOD, true);
	struct thinned_task task = { .length = PERIOD, .is_short = true, .has_executed = true };
	struct dice dice = { 1 };

	for (uint64_t run = 1; run <= TASKS; run++) {
		task.name = run % 1000 ? 0 : run;
		thinning_draw(&thinning, &dice, MAX_ONE_IN);
		thinning_see_exit(&thinning, &task);
	}
	assert_true(thinning_suits(&thinning, 0) && !thinning_suits(&thinning, TASKS));
	assert_int_equal(thinning.one_in, MAX_ONE_IN);
	for (task.name = 1; task.name < 100; task.name++) {
		thinning_draw(&thinning, &dice, MAX_ONE_IN);
		thinning_see_exit(&thinning, &task);
	}
	assert_int_equal(thinning.one_in, 1);
	thinning_free(&thinning);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(few_tasks_are_chosen_and_they_stand_for_all),
		cmocka_unit_test(time_that_cannot_be_sampled_goes_to_no_sample),
		cmocka_unit_test(time_that_cannot_be_sampled_goes_to_the_tasks_that_took_it),
		cmocka_unit_test(programs_that_seldom_run_are_left_out_and_many_end_the_thinning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
