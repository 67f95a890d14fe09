/* The columns that are sums over an entry's samples. */
#include "analysis/report/key.h"

static uint64_t self_period(const struct cell *cell)
{
	return cell->counts->self.period;
}

static uint64_t total_period(const struct cell *cell)
{
	return cell->counts->total.period;
}

static uint64_t self_samples(const struct cell *cell)
{
	return cell->counts->self.samples;
}

static uint64_t extra_sum(const struct cell *cell)
{
	return cell->extras[cell->key->extra];
}

#define MODE_SHARE(which) MEASURE_SHARE, 8, .number = extra_sum, .extra = (which)
#define WEIGHT_MEAN(which) MEASURE_MEAN, 8, WITH_WEIGHT, .number = extra_sum, .extra = (which)

const struct key measure_keys[] = {
	{ "overhead", "Overhead", MEASURE_SHARE, 8, .number = self_period },
	{ "overhead_children", "Children", MEASURE_SHARE, 8, .number = total_period },
	{ "overhead_sys", "sys", MODE_SHARE(EXTRA_KERNEL) },
	{ "overhead_us", "usr", MODE_SHARE(EXTRA_USER) },
	{ "overhead_guest_sys", "guest sys", MODE_SHARE(EXTRA_GUEST_KERNEL) },
	{ "overhead_guest_us", "guest usr", MODE_SHARE(EXTRA_GUEST_USER) },
	{ "sample", "Samples", MEASURE_SUM, 12, .number = self_samples },
	{ "period", "Period", MEASURE_SUM, 12, .number = self_period },
	{ "weight1", "Weight1", WEIGHT_MEAN(EXTRA_WEIGHT) },
	{ "weight2", "Weight2", WEIGHT_MEAN(EXTRA_INSTRUCTION_LATENCY) },
	{ "weight3", "Weight3", WEIGHT_MEAN(EXTRA_RETIRE_LATENCY) },
	{ 0 },
};

static void absence_write(UNUSED const struct cell *cell, struct output *output)
{
	output_text(output, "N/A");
}

const struct key absent_children_key = { "overhead_children", "Children", .flags = KEY_RIGHT,
					 .write = absence_write };
