/* The files here are laid out by hand, from the format, and not by tacho's writer. */
#include "perfdata/format.h"
#include "perfdata/read/order.h"
#include "recordings.h"

struct file {
	struct output bytes;
	bool big_endian;
};

static void put(struct file *file, size_t size, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		output_char(&file->bytes,
			    (char)(value >> 8 * (file->big_endian ? size - 1 - i : i)));
}

/* `sizes` has a digit for each value. */
#define put_all(file, sizes, ...) put_fields(file, sizes, (const uint64_t[]){ __VA_ARGS__ })

static void put_fields(struct file *file, const char *sizes, const uint64_t *values)
{
	for (; *sizes; sizes++)
		put(file, (size_t)(*sizes - '0'), *values++);
}

static void put_at(struct file *file, size_t offset, size_t size, uint64_t value)
{
	size_t end = file->bytes.size;

	file->bytes.size = offset;
	put(file, size, value);
	file->bytes.size = end;
}

static uint64_t bit_field(const struct file *file, unsigned first, unsigned width, uint64_t value)
{
	return value << (file->big_endian ? 64 - first - width : first);
}

static size_t begin(struct file *file, uint32_t type)
{
	put_all(file, "422", type, 0, 0);
	return file->bytes.size - 8;
}

static void end(struct file *file, size_t start)
{
	put_at(file, start + 6, 2, file->bytes.size - start);
}

static void put_attr(struct file *file, uint32_t size, uint64_t config, uint64_t fields)
{
	size_t start = file->bytes.size;
	uint64_t flags = bit_field(file, 15, 2, 2) | bit_field(file, 18, 1, 1);

	put_all(file, "4488888", PERF_TYPE_SOFTWARE, size, config, 1000, fields, 31, flags);
	put_all(file, "4488", 0, 0, 0, 0);
	put_all(file, "88448", PERF_SAMPLE_BRANCH_HW_INDEX | BRANCH_SAMPLE_COUNTERS, 5, 16, 1, 2);
	output_repeat(&file->bytes, 0, size);
	file->bytes.size = start + size;
}

static void put_whole_sample(struct file *file)
{
	size_t start = begin(file, PERF_RECORD_SAMPLE);

	put_all(file, "88448888448", 42, 0x1234, 10, 11, 500, 0xadd, 42, 43, 3, 0, 99);
	put_all(file, "888888", 1, 200, 100, 77, 42, 4);
	put_all(file, "888", 2, 0xa, 0xb);
	put(file, 4, 12);
	output_bytes(&file->bytes, "raw in order", 12);
	put_all(file, "888888", 1, 6, 0xf0, 0x70,
		bit_field(file, 0, 1, 1) | bit_field(file, 4, 16, 300) | bit_field(file, 20, 4, 5),
		8);
	put_all(file, "888", PERF_SAMPLE_REGS_ABI_64, 21, 22);
	put(file, 8, 16);
	output_bytes(&file->bytes, "stack copy......", 16);
	put(file, 8, 10);
	put_all(file, file->big_endian ? "224" : "422", file->big_endian ? 33 : 31, 32,
		file->big_endian ? 31 : 33);
	put_all(file, "88888888", 51, 52, PERF_SAMPLE_REGS_ABI_64, 53, 54, 55, 56, 57);
	put(file, 8, 8);
	output_bytes(&file->bytes, "aux data", 8);
	end(file, start);
}

static void assert_whole_sample(const struct source_record *item)
{
	struct sample sample;

	assert_true(sample_decode(item->record, &item->event->attr, &sample));
	struct counter_value member = counter_values_at(&sample.read, 0);
	const uint64_t pairs[][2] = {
		{ sample.sample_id.id, 42 },
		{ sample.ip, 0x1234 },
		{ (uint64_t)sample.sample_id.pid, 10 },
		{ (uint64_t)sample.sample_id.tid, 11 },
		{ item->time, 500 },
		{ sample.address, 0xadd },
		{ sample.sample_id.stream_id, 43 },
		{ (uint64_t)sample.sample_id.cpu, 3 },
		{ sample.period, 99 },
		{ sample.read.time_running, 100 },
		{ member.value, 77 },
		{ member.lost, 4 },
		{ sample.chain[1], 0xb },
		{ sample.branch_index, 6 },
		{ sample.branches->to, 0x70 },
		{ sample.branches->flags, 1 | 300 << 4 | 5 << 20 },
		{ sample.branch_counters[0], 8 },
		{ sample.user_registers.values[1], 22 },
		{ sample.stack.size, 10 },
		{ sample.weight, 31 },
		{ sample.instruction_latency, 32 },
		{ sample.retire_latency, 33 },
		{ sample.data_source, 51 },
		{ sample.transaction, 52 },
		{ sample.interrupt_registers.values[0], 53 },
		{ sample.physical_address, 54 },
		{ sample.cgroup, 55 },
		{ sample.data_page_size, 56 },
		{ sample.code_page_size, 57 },
	};
	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		assert_int_equal(pairs[i][0], pairs[i][1]);
	assert_memory_equal(sample.raw.data, "raw in order", 12);
	assert_memory_equal(sample.stack.data, "stack copy", 10);
	assert_memory_equal(sample.aux.data, "aux data", 8);
}

static void put_whole_file(struct file *file, uint32_t attr_size, bool narrow_longs)
{
	uint64_t fields = ((1 << 25) - 1) & ~(uint64_t)PERF_SAMPLE_WEIGHT;
	uint64_t attrs = 112, data = attrs + attr_size + 16;

	put_all(file, "888888888", FILE_MAGIC, 104, attr_size + 16, attrs, attr_size + 16, data, 0,
		0, 0);
	put(file, narrow_longs ? 4 : 8, 1 << FEATURE_HOSTNAME | 1 << FEATURE_TOTAL_MEMORY);
	output_repeat(&file->bytes, 0, 104 - (ptrdiff_t)file->bytes.size);
	put(file, 8, 42);
	put_attr(file, attr_size, PERF_COUNT_SW_PAGE_FAULTS, fields);
	put_all(file, "88", 104, 8);
	put_whole_sample(file);
	size_t start = begin(file, PERF_RECORD_MMAP2);
	put_all(file, "44888448844", 10, 11, 0x1000, 0x2000, 0, 8, 1, 9, 0, 5, 2);
	output_bytes(&file->bytes, "/bin/ls", 8);
	put_all(file, "44888448", 10, 11, 400, 42, 43, 3, 0, 42);
	end(file, start);
	size_t table = file->bytes.size;
	put_at(file, 48, 8, table - data);
	put_all(file, "88884", table + 32, 12, table + 44, 8, 8);
	output_bytes(&file->bytes, "power-7", 8);
	put(file, 8, 4096);
}

TEST(every_field_is_read_in_either_byte_order_and_at_any_attr_size)
{
	for (unsigned variant = 0; variant < 8; variant++) {
		struct file file = { .big_endian = variant & 1 };
		AUTO(reader_close) struct reader *reader = NULL;
		struct source_record item;
		struct mmap_record mmap;
		struct error *error;

		put_whole_file(&file, variant & 2 ? 104 : 256, variant & 4);
		save("whole", file.bytes.data, file.bytes.size);
		output_free(&file.bytes);
		assert_ok(reader_open("whole", NULL, &reader));
		assert_string_equal(reader->source.recording->hostname, "power-7");
		assert_int_equal(reader->source.recording->memory_kb, 4096);
		assert_true(next_record(reader, &item, &error));
		assert_string_equal(item.event->name, "page-faults:pp");
		assert_true(mmap_record_decode(item.record, &mmap));
		assert_int_equal(item.time, 400);
		assert_int_equal(mmap.inode, 9);
		assert_string_equal(mmap.path, "/bin/ls");
		assert_true(next_record(reader, &item, &error));
		assert_whole_sample(&item);
		assert_false(next_record(reader, &item, &error));
		assert_ok(error);
	}
}

static void put_event(struct file *file, uint64_t config, uint64_t id)
{
	if (!file->bytes.size)
		put_all(file, "88", FILE_MAGIC, 16);
	size_t start = begin(file, RECORD_ATTR);
	put_attr(file, 128, config, plain_attr.sample_type);
	put(file, 8, id);
	end(file, start);
}

static struct reader *open_file(struct file *file)
{
	struct reader *reader;

	save("file", file->bytes.data, file->bytes.size);
	output_free(&file->bytes);
	assert_ok(reader_open("file", NULL, &reader));
	return reader;
}

TEST(a_pipe_brings_events_late_and_what_is_unknown_is_counted)
{
	struct file file = { 0 };
	struct error *error;

	put_event(&file, PERF_COUNT_SW_CPU_CLOCK, 1);
	add_sample(&file.bytes, 1, 10, 0, 3);
	put_all(&file, "4224", 40, 0, 12, 0);
	put_all(&file, "4228", RECORD_AUXTRACE, 0, 16, 600001);
	output_repeat(&file.bytes, -1, 600001);
	put_all(&file, "422", SIMPLEPERF_FIRST + 1, 1, 8);
	output_repeat(&file.bytes, -1, 65536);
	put_event(&file, PERF_COUNT_SW_TASK_CLOCK, 2);
	add_sample(&file.bytes, 2, 30, 2, 3);
	add_sample(&file.bytes, 3, 15, 9, 3);
	add_sample(&file.bytes, 2, 20, 1, 3);
	AUTO(reader_close) struct reader *reader = open_file(&file);
	assert_int_equal(read_counting(reader, &error), 3);
	assert_ok(error);
	assert_string_equal(reader->source.recording->events.items[1]->name, "task-clock:pp");
	assert_int_equal(reader->counts.by_event.items[1].samples, 2);
	assert_int_equal(reader->counts.unknown_type, 2);
	assert_int_equal(reader->counts.unknown_event, 1);
	assert_int_equal(reader->counts.aux_bytes, 600001);
}

TEST(simpleperf_adds_ids_in_records_of_its_own)
{
	struct file file = { 0 };
	struct error *error;

	put_event(&file, 0, 1);
	put_event(&file, 1, 2);
	put_all(&file, "422888", SIMPLEPERF_EVENT_ID, 0, 32, 1, 1, 77);
	add_sample(&file.bytes, 77, 10, 0, 3);
	AUTO(reader_close) struct reader *reader = open_file(&file);
	assert_int_equal(read_counting(reader, &error), 1);
	assert_int_equal(reader->counts.by_event.items[1].samples, 1);
}

/* Two rings, one after the other and with no rounds, that are too long to be held in memory. */
static uint64_t put_long_rings(struct file *file)
{
	uint64_t count = ORDER_MEMORY * 3 / 2 / 32000;

	put_event(file, 0, 1);
	for (uint64_t ring = 0; ring < 2; ring++)
		for (uint64_t i = ring; i < count; i += 2)
			add_sample(&file->bytes, 1, i + 1, i, 4000);
	return count;
}

TEST(a_file_without_rounds_is_read_again_in_order)
{
	struct file file = { 0 };
	uint64_t count = put_long_rings(&file);
	AUTO(reader_close) struct reader *reader = open_file(&file);
	struct error *error;

	assert_int_equal(read_counting(reader, &error), count);
	assert_ok(error);
}

TEST(a_file_that_shrinks_while_it_is_read_is_damaged)
{
	struct file file = { 0 };
	struct source_record item;
	struct error *error;

	put_long_rings(&file);
	AUTO(reader_close) struct reader *reader = open_file(&file);
	assert_true(next_record(reader, &item, &error));
	assert_int_equal(truncate("file", 100), 0);
	assert_fails(reader_skim(reader), ERROR_DAMAGED, "shrank");
}

TEST(a_record_with_no_size_ends_the_reading_at_its_offset)
{
	struct file file = { 0 };
	struct error *error;

	put_event(&file, 0, 1);
	add_sample(&file.bytes, 1, 10, 0, 0);
	put_all(&file, "422", PERF_RECORD_SAMPLE, 0, 0);
	add_sample(&file.bytes, 1, 20, 1, 0);
	AUTO(reader_close) struct reader *reader = open_file(&file);
	assert_int_equal(read_counting(reader, &error), 1);
	assert_fails(error, ERROR_DAMAGED, "offset 216");
}

TEST(a_malformed_sample_costs_only_itself)
{
	struct file file = { 0 };
	struct error *error;

	put_event(&file, 0, 1);
	add_sample(&file.bytes, 1, 10, 9, 0);
	put_at(&file, file.bytes.size - 8, 8, 1);
	add_sample(&file.bytes, 1, 20, 0, 0);
	AUTO(reader_close) struct reader *reader = open_file(&file);
	assert_int_equal(read_counting(reader, &error), 1);
	assert_fails(error, ERROR_DAMAGED, "offset 160 is malformed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		folder_test(every_field_is_read_in_either_byte_order_and_at_any_attr_size),
		folder_test(a_pipe_brings_events_late_and_what_is_unknown_is_counted),
		folder_test(simpleperf_adds_ids_in_records_of_its_own),
		folder_test(a_file_without_rounds_is_read_again_in_order),
		folder_test(a_file_that_shrinks_while_it_is_read_is_damaged),
		folder_test(a_record_with_no_size_ends_the_reading_at_its_offset),
		folder_test(a_malformed_sample_costs_only_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
