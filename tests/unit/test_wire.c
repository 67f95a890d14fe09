#include <sys/mman.h>

#include "recordings.h"
#include "wire/attr_text.h"
#include "wire/encode.h"
#include "wire/stat.h"

static const struct record *first_of(const struct output *output)
{
	const struct record *record = (const void *)output->data;

	assert_int_equal(record->size, output->size);
	assert_int_equal(record->size % 8, 0);
	return record;
}

static struct sample random_sample(uint64_t *seed, const uint64_t *words)
{
	return (struct sample){
		.sample_id = { 1, 2, random_next(seed) >> 1, random_next(seed), 5, 6 },
		.ip = random_next(seed),
		.period = random_next(seed),
		.read = { .count = words[0], .words = words },
		.chain = words,
		.chain_length = random_below(seed, 60),
		.raw = { (const uint8_t *)words, random_below(seed, 99) },
		.branches = (const void *)words,
		.branch_count = random_below(seed, 9),
		.user_registers = { .abi = random_below(seed, 3), .values = words },
		.interrupt_registers = { .abi = random_below(seed, 3), .values = words },
		.stack = { (const uint8_t *)words, random_below(seed, 99) },
		.weight = random_next(seed),
		.retire_latency = 9,
		.code_page_size = random_next(seed),
		.aux = { (const uint8_t *)words, random_below(seed, 99) },
	};
}

TEST(any_layout_survives_a_round_trip_and_no_prefix_decodes)
{
	uint64_t seed = 1, words[64] = { 3, 1, 4, 1, 5, 9, 2, 6 };

	for (int round = 0; round < 3000; round++) {
		struct event_attr attr = {
			.sample_type = random_next(&seed) % (1 << 25) | PERF_SAMPLE_TIME,
			.read_format = random_below(&seed, 32),
			.branch_sample_type = random_next(&seed),
			.sample_regs_user = random_next(&seed),
			.sample_regs_intr = random_next(&seed),
		};
		AUTO_OUTPUT struct output first = { 0 }, second = { 0 };
		struct sample sample = random_sample(&seed, words), decoded;
		struct sample_id sample_id;

		assert_true(sample_encode(&sample, &attr, &first));
		assert_true(sample_decode(first_of(&first), &attr, &decoded));
		assert_true(sample_id_decode(first_of(&first), &attr, &sample_id));
		assert_int_equal(sample_id.cpu, decoded.sample_id.cpu);
		assert_int_equal(record_time(first_of(&first), &attr), sample.sample_id.time);
		assert_int_equal(record_id(first_of(&first), &attr), decoded.sample_id.id);
		assert_true(sample_encode(&decoded, &attr, &second));
		assert_int_equal(first.size, second.size);
		assert_memory_equal(first.data, second.data, first.size);
		((struct record *)first.data)->size -= 8;
		assert_false(sample_decode((const void *)first.data, &attr, &decoded));
	}
}

TEST(a_sample_that_is_too_long_is_refused)
{
	AUTO_OUTPUT struct output output = { 0 };

	assert_false(sample_encode(&(struct sample){ .chain_length = 8190 }, &plain_attr, &output));
	assert_int_equal(output.size, 0);
}

/* Decodes a sample that holds only these bytes. The values last until the next call. */
static bool read_decode(struct bytes bytes, uint64_t format, struct counter_values *values)
{
	static struct {
		struct record header;
		uint64_t words[16];
	} record;
	struct event_attr attr = { .sample_type = PERF_SAMPLE_READ, .read_format = format };
	struct sample sample = { 0 };

	record.header = (struct record){ PERF_RECORD_SAMPLE,
					 .size = (uint16_t)(sizeof(record.header) + bytes.size) };
	memcpy(record.words, bytes.data, bytes.size);
	bool is_decoded = sample_decode(&record.header, &attr, &sample);
	*values = sample.read;
	return is_decoded;
}

TEST(counter_values_have_two_layouts)
{
	const uint64_t words[] = { 2, 100, 50, 11, 71, 12, 72 };
	uint64_t format =
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID;
	struct bytes bytes = { (const uint8_t *)words, sizeof(words) };
	struct counter_values values;

	assert_true(read_decode(bytes, format | PERF_FORMAT_GROUP, &values));
	assert_int_equal(values.time_running, 50);
	assert_int_equal(counter_values_at(&values, 1).value, 12);
	assert_int_equal(counter_values_at(&values, 1).id, 72);
	assert_true(read_decode(bytes, format, &values));
	assert_int_equal(counter_values_at(&values, 0).value, 2);
	assert_int_equal(counter_values_at(&values, 0).id, 11);
	assert_false(read_decode(bytes, format | PERF_FORMAT_GROUP | READ_FORMAT_LOST, &values));
}

TEST(a_mapping_keeps_its_identity_and_its_trailer)
{
	struct event_attr attr = { .sample_type = UINT64_MAX, .sample_id_all = 1 };
	struct sample_id sample_id = { 1, 2, 3, 4, 5, 6 }, trailer;
	struct mmap_record mmap = {
		.start = 4096,
		.build_id = build_id_from("\1\2\3", 3),
		.protection = PROT_READ,
		.path = "/8 bytes",
	}, decoded;
	AUTO_OUTPUT struct output output = { 0 };

	mmap2_record_encode(&mmap, PERF_RECORD_MISC_USER, &attr, &sample_id, &output);
	assert_int_equal(output.size, 72 + 16 + 48);
	assert_true(first_of(&output)->misc & PERF_RECORD_MISC_MMAP_DATA);
	assert_true(mmap_record_decode(first_of(&output), &decoded));
	assert_string_equal(build_id_format(&decoded.build_id).text, "010203");
	assert_string_equal(decoded.path, mmap.path);
	assert_true(sample_id_decode(first_of(&output), &attr, &trailer));
	assert_memory_equal(&trailer, &sample_id,
			    offsetof(struct sample_id, cpu) + sizeof(sample_id.cpu));
	assert_int_equal(record_time(first_of(&output), &attr), 3);
}

static void assert_cpus(const char *map, size_t size, const char *expected)
{
	AUTO_NUMBER_SET struct number_set cpus = { 0 };
	AUTO_OUTPUT struct output text = { 0 };

	assert_ok(cpu_map_decode((struct bytes){ (const uint8_t *)map, size }, &cpus));
	number_set_write(&cpus, &text);
	assert_string_equal(output_string(&text), expected);
	assert_fails(cpu_map_decode((struct bytes){ (const uint8_t *)map, size - 1 }, &cpus),
		     ERROR_DAMAGED, "malformed");
}

TEST(cpu_maps_have_three_forms)
{
	assert_cpus("\0\0\2\0\3\0\7\0", 8, "3,7");
	assert_cpus("\1\0\1\0\4\0\6\1\0\0", 10, "1-2,8");
	assert_cpus("\1\0\1\0\10\0\0\0\0\0\0\0\0\0\1\0\0\0", 18, "32");
	assert_cpus("\2\0\0\0\2\0\5\0", 8, "2-5");
}

TEST(an_attr_names_its_event)
{
	static const struct {
		struct event_attr attr;
		const char *name;
	} rows[] = {
		{ { .exclude_guest = 1 }, "cycles" },
		{ { .config = UINT64_C(8) << 32 | 1, .exclude_kernel = 1, .exclude_hv = 1 },
		  "instructions:u" },
		{ { .config = 4, .precise_ip = 2, .exclude_guest = 1 }, "branches:ppH" },
		{ { .type = PERF_TYPE_HW_CACHE, .config = 0x10102 }, "LLC-store-misses" },
		{ { .type = PERF_TYPE_BREAKPOINT, .bp_addr = 16, .bp_type = 3 }, "mem:0x10:rw" },
		{ { .type = 11, .config = 255 }, "type-11/config=0xff/" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_OUTPUT struct output name = { 0 };

		attr_write_name(&rows[i].attr, &name);
		assert_string_equal(output_string(&name), rows[i].name);
	}
}

TEST(an_attr_lists_what_is_not_zero)
{
	struct event_attr attr = {
		.sample_type = PERF_SAMPLE_IP | UINT64_C(1) << 40,
		.precise_ip = 3,
		.defer_output = 1,
		.clockid = -1,
		.config4 = 16,
	};
	AUTO_OUTPUT struct output text = { 0 };

	attr_write_list(&attr, ": ", &text);
	assert_string_equal(output_string(&text), "sample_type: IP|0x10000000000, precise_ip: 3, "
						  "defer_output: 1, clockid: -1, config4: 0x10");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_layout_survives_a_round_trip_and_no_prefix_decodes),
		cmocka_unit_test(a_sample_that_is_too_long_is_refused),
		cmocka_unit_test(counter_values_have_two_layouts),
		cmocka_unit_test(a_mapping_keeps_its_identity_and_its_trailer),
		cmocka_unit_test(cpu_maps_have_three_forms),
		cmocka_unit_test(an_attr_names_its_event),
		cmocka_unit_test(an_attr_lists_what_is_not_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
