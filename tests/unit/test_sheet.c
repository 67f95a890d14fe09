/* stat's tally, ratios and writers, on readings that no machine here can give. */
#include "analysis/stat/ratios.h"
#include "analysis/stat/tally.h"
#include "render/stat/writer.h"
#include "unit.h"

#define EVENT(index, text, event_type, event_config)                                            \
	.name = (text), .unit = "", .scale = 1, .shown_as = (index), .attr.type = (event_type), \
	.attr.config = (event_config)
#define HARDWARE(index, text, config) EVENT(index, text, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config)
#define RAW(index, text) EVENT(index, text, PERF_TYPE_RAW, 0)

/* Two sockets of one core with two threads. */
static struct stat_cpu places[] = { { 0 }, { 0 }, { .socket = 1 }, { .socket = 1 } };
static const struct stat_cpus cpus = { { places, COUNT_OF(places) } };
static const struct stat_times second = { 1000000000, 1000000000 };
static const struct stat_style csv = { STAT_CSV, "," };

#define SCHEME(grouping, events) ((struct stat_scheme){ grouping, events, COUNT_OF(events), &cpus })

static void feed(struct stat_tally *tally, uint32_t event, int cpu, struct count count)
{
	assert_ok(stat_tally_update(tally, &(struct stat_reading){ event, cpu, -1, NULL, count }));
}

static void assert_written(struct stat_sheet *sheet, struct stat_style style, const char *wanted)
{
	AUTO_OUTPUT struct output output = { 0 };
	CLEANUP(stat_writer_free) struct stat_writer writer = { style, &output };

	assert_ok(stat_add_ratios(sheet));
	assert_ok(stat_sheet_arrange(sheet, false));
	assert_ok(stat_write(&writer, sheet));
	assert_string_equal(output_string(&output), wanted);
}

static void assert_run(struct stat_tally *tally, struct stat_style style, const char *wanted)
{
	AUTO_STAT_SHEET struct stat_sheet sheet = { 0 };

	assert_ok(stat_tally_end_run(tally, &second));
	assert_ok(stat_tally_summary(tally, &sheet));
	assert_written(&sheet, style, wanted);
	stat_tally_free(tally);
}

TEST(each_cpu_is_scaled_on_its_own)
{
	const struct stat_event events[] = { { RAW(0, "a") } };
	struct stat_tally tally = { &SCHEME(STAT_IN_ALL, events) };

	feed(&tally, 0, 0, (struct count){ 100, 100, 10 });
	feed(&tally, 0, 1, (struct count){ 0, 100, 100 });
	assert_run(&tally, csv, "1000,,a,110,55.00,,\n");
}

TEST(a_task_on_two_kinds_of_core_is_not_counted_twice)
{
	const struct stat_event events[] = { { RAW(0, "a"), .core_kinds = 2 }, { RAW(0, "a") } };
	struct stat_tally tally = { &SCHEME(STAT_IN_ALL, events) };

	feed(&tally, 0, -1, (struct count){ 700, 100, 25 });
	feed(&tally, 1, -1, (struct count){ 300, 100, 75 });
	assert_run(&tally, csv, "1000,,a,100,100.00,,\n");
}

TEST(package_and_core_events_are_counted_once)
{
	const struct stat_event package[] = { { RAW(0, "p"), .per_package = true } };
	const struct stat_event core[] = { { RAW(0, "c"), .per_core = true } };
	struct stat_scheme schemes[] = { SCHEME(STAT_IN_ALL, package), SCHEME(STAT_PER_CPU, core),
					 SCHEME(STAT_PER_CPU, core) };
	const char *wanted[] = {
		"4,,p,2,100.00,,\n",
		"S0-D0-C0,3,,c,2,100.00,,\nS1-D0-C0,3,,c,1,100.00,,\n",
		"CPU0,3,,c,2,100.00,,\nCPU1,3,,c,2,100.00,,\nCPU2,3,,c,1,100.00,,\n",
	};

	schemes[2].core_on_each_thread = true;
	for (size_t i = 0; i < COUNT_OF(schemes); i++) {
		struct stat_tally tally = { &schemes[i] };

		for (int cpu = 0; cpu < 3; cpu++)
			feed(&tally, 0, cpu, (struct count){ (uint64_t)cpu + 1, 1, 1 });
		assert_run(&tally, csv, wanted[i]);
	}
}

TEST(an_interval_has_the_growth_of_a_count_but_the_level_of_a_snapshot)
{
	const struct stat_event events[] = { { RAW(0, "a") }, { RAW(1, "b"), .snapshot = true } };
	AUTO_STAT_TALLY struct stat_tally tally = { &SCHEME(STAT_IN_ALL, events) };
	AUTO_STAT_SHEET struct stat_sheet sheet = { 0 };

	for (uint64_t round = 1; round <= 2; round++) {
		feed(&tally, 0, 0, (struct count){ 10 * round, round, round });
		feed(&tally, 1, 0, (struct count){ 10 * round, round, round });
		stat_sheet_free(&sheet);
		assert_ok(stat_tally_interval(&tally, round, &second, &sheet));
	}
	assert_written(&sheet, csv,
		       "     0.000000002,10,,a,1,100.00,,\n     0.000000002,20,,b,1,100.00,,\n");
}

TEST(ratios_pair_events_that_saw_the_same_code)
{
	const struct stat_event events[] = {
		{ HARDWARE(0, "cycles", CPU_CYCLES) },
		{ HARDWARE(1, "stalls", STALLED_CYCLES_FRONTEND) },
		{ HARDWARE(2, "insn", INSTRUCTIONS) },
		{ HARDWARE(3, "insn:u", INSTRUCTIONS), .attr.exclude_kernel = 1 },
	};
	const uint64_t values[] = { 1000, 250, 2000, 500 };
	const struct stat_style styles[] = { csv, { STAT_CSV, ",", .figures_only = true } };
	const char *wanted[] = {
		"1000,,cycles,1,100.00,,\n250,,stalls,1,100.00,25.00,frontend cycles idle\n"
		"2000,,insn,1,100.00,2.00,insn per cycle\n,,,,,0.12,stalled cycles per insn\n"
		"500,,insn:u,1,100.00,,\n",
		"frontend cycles idle,insn per cycle,stalled cycles per insn,\n25.00,2.00,0.12,\n",
	};
	struct stat_tally tally = { &SCHEME(STAT_IN_ALL, events) };

	for (size_t style = 0; style < COUNT_OF(styles); style++) {
		for (uint32_t i = 0; i < COUNT_OF(events); i++)
			feed(&tally, i, 0, (struct count){ values[i], 1, 1 });
		assert_run(&tally, styles[style], wanted[style]);
	}
}

TEST(a_figure_that_is_unavailable_or_a_default_says_so)
{
	const struct stat_event events[] = { { RAW(0, "a") } };
	const struct stat_figure figures[] = {
		{ "m", "%", .unavailable = "no b" },
		{ "n", "ns", 2, STAT_TENTHS, STAT_BAD, .is_default = true },
	};
	AUTO_STAT_TALLY struct stat_tally tally = { &SCHEME(STAT_IN_ALL, events) };
	AUTO_STAT_SHEET struct stat_sheet sheet = { 0 };

	feed(&tally, 0, 0, (struct count){ 5, 1, 1 });
	assert_ok(stat_tally_end_run(&tally, &second));
	assert_ok(stat_tally_summary(&tally, &sheet));
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		assert_ok(stat_row_add_figure(&sheet, sheet.rows, &figures[i]));
	assert_written(&sheet, csv,
		       "5,,a,1,100.00,<unavailable>,m (no b)\n,,,,,2.0,ns (default)\n");
	assert_written(&sheet, (struct stat_style){ STAT_JSON, .figures_only = true },
		       "{\"m\" : null, \"n\" : \"2.0\"}\n");
}

TEST(digits_are_grouped_as_the_locale_says)
{
	const struct {
		struct number_format number_format;
		const char *wanted;
	} cases[] = {
		{ { 0 }, "    12345678.50" },
		{ { ",", ".", "\3" }, "  12.345.678,50" },
		{ { ".", ",", "\3\2" }, " 1,23,45,678.50" },
		{ { ",", "\u202f", "\3\177" }, "   12345\u202f678,50" },
		{ { ".", "", "" }, "    12345678.50" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_OUTPUT struct output output = { 0 };

		number_format_write(&cases[i].number_format, &output, 12345678.5, 15, 2);
		assert_string_equal(output_string(&output), cases[i].wanted);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_cpu_is_scaled_on_its_own),
		cmocka_unit_test(a_task_on_two_kinds_of_core_is_not_counted_twice),
		cmocka_unit_test(package_and_core_events_are_counted_once),
		cmocka_unit_test(an_interval_has_the_growth_of_a_count_but_the_level_of_a_snapshot),
		cmocka_unit_test(ratios_pair_events_that_saw_the_same_code),
		cmocka_unit_test(a_figure_that_is_unavailable_or_a_default_says_so),
		cmocka_unit_test(digits_are_grouped_as_the_locale_says),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
