#include <math.h>

#include "cli/compare/order.h"
#include "cli/compare/statistics.h"
#include "unit.h"

#define assert_near(value, wanted, tolerance) assert_true(fabs((value) - (wanted)) <= (tolerance))

TEST(summary_has_the_mean_spread_range_and_outliers)
{
	const double values[] = { 11, 9, 10, 40, 10, 12, 8, 4 };
	struct summary summary;

	assert_ok(summary_make(values, COUNT_OF(values), &summary));
	assert_near(summary.mean, 13, 1e-12);
	assert_near(summary.deviation, sqrt(874.0 / 7), 1e-12);
	assert_true(summary.minimum == 4 && summary.maximum == 40);
	assert_int_equal(summary.outliers, 2);
	assert_ok(summary_make(values, 1, &summary));
	assert_true(isnan(summary.deviation) && summary.outliers == 0);
}

TEST(critical_values_match_the_published_table)
{
	const struct {
		size_t freedom;
		double value;
	} table[] = { { 1, 12.706 }, { 2, 4.303 }, { 3, 3.182 },
		      { 4, 2.776 },  { 9, 2.262 }, { 120, 1.980 } };

	for (size_t i = 0; i < COUNT_OF(table); i++)
		assert_near(student_critical(table[i].freedom) / table[i].value, 1, 0.002);
}

TEST(what_the_data_does_not_determine_is_not_a_number)
{
	const double zeros[] = { 0, 0, 0 }, steady[] = { 5, 5, 5 }, erratic[] = { 1, 90, 2 };

	assert_true(isnan(ratio_estimate((struct pairs){ zeros, steady, 3 }).value));
	assert_true(isnan(ratio_estimate((struct pairs){ erratic, steady, 3 }).high));
	assert_true(isnan(ratio_estimate((struct pairs){ steady, steady, 1 }).low));
	struct ratio exact = ratio_estimate((struct pairs){ steady, steady, 3 });
	assert_true(exact.low == 1 && exact.high == 1);
	assert_true(ratio_exceeds((struct pairs){ zeros, steady, 3 }, 1000));
	assert_false(ratio_exceeds((struct pairs){ zeros, zeros, 3 }, 1));
	assert_false(ratio_exceeds((struct pairs){ steady, steady, 3 }, 1));
}

static double random_uniform(uint64_t *seed)
{
	return ((double)(random_next(seed) >> 11) + 0.5) * 0x1p-53;
}

static double random_normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(random_uniform(seed)));

	return radius * cos(2 * M_PI * random_uniform(seed));
}

enum { TRIALS = 4000, MAX_RUNS = 50 };

struct scenario {
	size_t runs;
	double ratio;
	double base_noise, other_noise, drift; /* as shares of the mean */
	bool skewed; /* with a tail of slow runs, as real times have */
};

/* A factor whose mean is 1. */
static double noise(uint64_t *seed, double size, bool skewed)
{
	double normal = size * random_normal(seed);

	return skewed ? exp(normal - size * size / 2) : 1 + normal;
}

/* Also checks that the gate agrees with the interval. */
static double coverage(const struct scenario *scenario, uint64_t seed)
{
	double base[MAX_RUNS], other[MAX_RUNS];
	struct pairs pairs = { base, other, scenario->runs };
	int covered = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		for (size_t i = 0; i < scenario->runs; i++) {
			double machine = 100 * noise(&seed, scenario->drift, false);

			base[i] = machine * noise(&seed, scenario->base_noise, scenario->skewed);
			other[i] = machine * scenario->ratio *
				   noise(&seed, scenario->other_noise, scenario->skewed);
		}
		struct ratio ratio = ratio_estimate(pairs);
		covered += ratio.low <= scenario->ratio && scenario->ratio <= ratio.high;
		assert_int_equal(ratio_exceeds(pairs, scenario->ratio),
				 ratio.low > scenario->ratio);
	}
	return (double)covered / TRIALS;
}

TEST(the_interval_covers_the_truth_95_times_in_100)
{
	const struct scenario scenarios[] = {
		{ 2, 1, 0.01, 0.01 },		{ 3, 2, 0.05, 0.05 },
		{ 5, 0.5, 0.01, 0.2 },		{ 10, 1.05, 0.15, 0.02 },
		{ 10, 1.02, 0.01, 0.01, 0.2 },	{ 20, 3, 0.3, 0.3, 0, true },
		{ 50, 1, 0.1, 0.4, 0.1, true },
	};

	/* The simulation's own standard error is 0.0035. */
	for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
		double share = coverage(&scenarios[i], i + 1);

		print_message("%2zu runs: %.1f%% covered\n", scenarios[i].runs, 100 * share);
		assert_near(share, 0.95, 0.015);
	}
}

TEST(every_command_follows_every_command_equally_often)
{
	enum { MAX_COUNT = 24 };

	for (size_t count = 1; count <= MAX_COUNT; count++) {
		int follows[MAX_COUNT][MAX_COUNT] = { 0 }, turns[MAX_COUNT][MAX_COUNT] = { 0 };
		size_t last = order_command(count, 2 * count - 1, count - 1);

		for (size_t round = 2 * count; round < 4 * count; round++) {
			uint32_t seen = 0;

			for (size_t turn = 0; turn < count; turn++) {
				size_t command = order_command(count, round, turn);

				seen |= 1U << command;
				follows[last][command]++;
				turns[turn][command]++;
				last = command;
			}
			assert_int_equal(seen, (1U << count) - 1);
		}
		for (size_t i = 0; i < count * count; i++) {
			assert_int_equal(follows[i / count][i % count], 2);
			assert_int_equal(turns[i / count][i % count], 2);
			assert_int_equal(order_command(count, 0, i % count), i % count);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(summary_has_the_mean_spread_range_and_outliers),
		cmocka_unit_test(critical_values_match_the_published_table),
		cmocka_unit_test(what_the_data_does_not_determine_is_not_a_number),
		cmocka_unit_test(the_interval_covers_the_truth_95_times_in_100),
		cmocka_unit_test(every_command_follows_every_command_equally_often),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
