/* The base of the tracing commands: typed fields, distributions and pairs. */
#include "analysis/distribution.h"
#include "analysis/pairing.h"
#include "base/output.h"
#include "unit.h"
#include "wire/tracepoint.h"

static const char format[] = "name: made\nID: 7\nformat:\n"
			     "\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n\n"
			     "\tfield:short small;\toffset:4;\tsize:2;\tsigned:1;\n"
			     "\tfield:char comm[1 + 1];\toffset:6;\tsize:2;\tsigned:0;\n"
			     "\tfield:__data_loc char[] path;\toffset:8;\tsize:4;\tsigned:1;\n"
			     "\tfield:__rel_loc u16[] list;\toffset:12;\tsize:4;\tsigned:0;\n"
			     "\tfield:const char * name;\toffset:16;\tsize:8;\tsigned:0;\n"
			     "\nprint fmt: \"field:x y;\"\n";

static void number_write(struct output *output, bool big, uint64_t value, int size)
{
	for (int i = 0; i < size; i++)
		output_char(output, (char)(value >> 8 * (big ? size - 1 - i : i)));
}

static void tracing_data_write(struct output *data, bool big)
{
	output_bytes(data, "\027\010Dtracing0.6", 14);
	number_write(data, false, 8 << 8 | big, 2);
	output_repeat(data, 0, 4 + 9 + 9 + 4); /* page size, two headers, ftrace's formats */
	number_write(data, big, 1, 4);
	output_bytes(data, "test", 5);
	number_write(data, big, 1, 4);
	number_write(data, big, strlen(format), 8);
	output_text(data, format);
}

TEST(fields_are_read_in_either_byte_order)
{
	for (int big = 0; big < 2; big++) {
		AUTO_OUTPUT struct output data = { 0 };
		AUTO_OUTPUT struct output payload = { 0 };
		AUTO_TRACEPOINT struct tracepoint made = { 0 };
		struct recorded_event event = { .attr = { .type = PERF_TYPE_TRACEPOINT,
							  .config = 7 } };
		const uint64_t values[][2] = { { 9, 4 },	   { (uint64_t)-2, 2 },
					       { 0x6161, 2 },	   { 4 << 16 | 28, 4 },
					       { 4 << 16 | 8, 4 }, { ~1ull, 8 },
					       { 300, 2 },	   { 65535, 2 } };

		tracing_data_write(&data, big);
		for (size_t i = 0; i < COUNT_OF(values); i++)
			number_write(&payload, big, values[i][0], (int)values[i][1]);
		output_bytes(&payload, "/ab", 4);
		struct bytes raw = { (uint8_t *)payload.data, payload.size };
		struct recording recording = { .tracing_data = { (uint8_t *)data.data,
								 data.size } };
		assert_ok(tracepoint_parse(&recording, &event, &made));

		assert_string_equal(made.name, "test:made");
		assert_int_equal(made.fields.count, 6);
		assert_true(tracepoint_field(&made, "common_pid")->is_common);
		assert_int_equal(field_integer(tracepoint_field(&made, "small"), raw), -2);
		assert_int_equal(field_integer(tracepoint_field(&made, "name"), raw), ~1ull);
		assert_string_equal(tracepoint_field(&made, "name")->type, "const char *");
		assert_int_equal(field_string(tracepoint_field(&made, "comm"), raw).size, 2);
		assert_string_equal(
			(const char *)field_string(tracepoint_field(&made, "path"), raw).data,
			"/ab");
		assert_int_equal(field_element(tracepoint_field(&made, "list"), raw, 0), 300);
		assert_int_equal(field_element(tracepoint_field(&made, "list"), raw, 1), 65535);
		assert_int_equal(field_element(tracepoint_field(&made, "list"), raw, 2), 0);
		raw.size = 20;
		assert_int_equal(field_string(tracepoint_field(&made, "path"), raw).size, 0);
		assert_int_equal(field_integer(tracepoint_field(&made, "name"), raw), 0);
	}
}

static int value_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(merged_percentiles_are_those_of_the_sorted_values)
{
	enum { COUNT = 20000 };
	static uint64_t values[COUNT];
	AUTO_DISTRIBUTION struct distribution even = { 0 };
	AUTO_DISTRIBUTION struct distribution odd = { 0 };
	uint64_t seed = 1, total = 0, rows[65] = { 0 };

	for (size_t i = 0; i < COUNT; i++) {
		values[i] = random_next(&seed) >> (20 + random_below(&seed, 44));
		total += values[i];
		rows[values[i] ? 64 - __builtin_clzll(values[i]) : 0]++;
		assert_ok(distribution_add(i % 2 ? &odd : &even, values[i]));
	}
	assert_ok(distribution_merge(&even, &odd));
	qsort(values, COUNT, sizeof(*values), value_compare);
	assert_int_equal(even.total, total);
	assert_int_equal(distribution_percentile(&even, 100), values[COUNT - 1]);
	assert_in_range(even.buckets.count, 1, 128 * 38);
	for (int percent = 1; percent < 100; percent++) {
		uint64_t exact = values[COUNT / 100 * percent - 1];

		assert_in_range(distribution_percentile(&even, percent), exact - exact / 128,
				exact + exact / 128);
	}
	struct log_histogram histogram = distribution_histogram(&even, 1);
	assert_memory_equal(histogram.counts, rows, sizeof(rows));
}

TEST(values_that_lie_apart_are_exact)
{
	AUTO_DISTRIBUTION struct distribution few = { 0 };

	assert_int_equal(distribution_percentile(&few, 50), 0);
	for (uint64_t i = 3; i > 0; i--)
		assert_ok(distribution_add(&few, i * 1000003));
	assert_int_equal(distribution_percentile(&few, 50), 2000006);
	assert_int_equal(few.min, 1000003);
	assert_int_equal((uint64_t)(distribution_stddev(&few) + 0.5), 1000003);
}

#define SAMPLE(thread, at) \
	(&(struct item){ ITEM_SAMPLE, .task = &(struct task){ .tid = (thread) }, .time = (at) })

/* '(' begins and ')' ends, at times from 1. Gives the starts of the spans that were closed. */
static uint64_t starts_of(enum nesting nesting, const char *steps)
{
	AUTO_PAIRING struct pairing pairing = { .nesting = nesting };
	uint64_t digits = 0;
	struct span *span;

	for (uint64_t time = 1; *steps; steps++, time++) {
		assert_ok(pairing_begin(&pairing, SAMPLE(2, 0), 5, &span));
		assert_ok(pairing_begin(&pairing, SAMPLE(1, 0), 6, &span));
		if (*steps == '(')
			assert_ok(pairing_begin(&pairing, SAMPLE(1, time), 5, &span));
		else if ((span = pairing_end(&pairing, SAMPLE(1, time), 5)))
			digits = digits * 10 + span->start;
	}
	return digits;
}

TEST(each_nesting_pairs_in_its_own_way)
{
	assert_int_equal(starts_of(NESTING_ALL, ")(()())"), 352);
	assert_int_equal(starts_of(NESTING_OUTERMOST, ")(()())"), 2);
	assert_int_equal(starts_of(NESTING_KEEP_FIRST, ")(()())"), 25);
	assert_int_equal(starts_of(NESTING_KEEP_LAST, ")(()())"), 35);
}

TEST(a_loss_and_an_exit_drop_what_is_open)
{
	AUTO_PAIRING struct pairing pairing = { .payload_size = 3 };
	struct {
		struct record header;
		uint32_t words[6];
	} lost = { { PERF_RECORD_LOST, 0, 32 }, { 0, 0, 1 } },
	  exited = { { PERF_RECORD_EXIT, 0, 32 }, { 1, 1, 2, 1 } };
	struct span *span;

	for (int32_t tid = 1; tid <= 3; tid++)
		assert_ok(pairing_begin(&pairing, SAMPLE(tid, 1), 0, &span));
	pairing_observe(&pairing, &(struct item){ ITEM_RECORD, &exited.header });
	assert_null(pairing_find(&pairing, 2, 0));
	assert_non_null(pairing_find(&pairing, 1, 0));
	pairing_observe(&pairing, &(struct item){ ITEM_RECORD, &lost.header });
	assert_null(pairing_end(&pairing, SAMPLE(1, 2), 0));
	assert_int_equal(pairing.unended, 1);
	assert_int_equal(pairing.dropped_at_loss, 2);
}

TEST(begins_that_never_end_take_bounded_memory)
{
	enum { COUNT = 2 * PAIRING_MAX_OPEN + 5 };

	for (int across = 0; across < 2; across++) {
		AUTO_PAIRING struct pairing pairing = { .across_threads = across };
		struct span *span;

		for (uint64_t key = 0; key < COUNT; key++)
			assert_ok(pairing_begin(&pairing, SAMPLE(1, key), key, &span));
		assert_int_equal(pairing.slot_count, PAIRING_MAX_OPEN);
		assert_int_equal(pairing.open + pairing.dropped_at_limit, COUNT);
		assert_null(pairing_end(&pairing, SAMPLE(1, COUNT), 0));
		assert_non_null(pairing_end(&pairing, SAMPLE(1 + across, COUNT), COUNT - 9));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_are_read_in_either_byte_order),
		cmocka_unit_test(merged_percentiles_are_those_of_the_sorted_values),
		cmocka_unit_test(values_that_lie_apart_are_exact),
		cmocka_unit_test(each_nesting_pairs_in_its_own_way),
		cmocka_unit_test(a_loss_and_an_exit_drop_what_is_open),
		cmocka_unit_test(begins_that_never_end_take_bounded_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
