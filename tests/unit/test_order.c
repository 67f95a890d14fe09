#include "perfdata/read/deferred.h"
#include "recordings.h"
#include "wire/chain.h"
#include "wire/encode.h"

struct fixture {
	struct recording recording;
	struct order *order;
	struct output record;
	uint64_t last_time, last_ip, taken;
};

static int setup(void **state)
{
	struct fixture *fixture = *state = calloc(1, sizeof(*fixture));

	add_event(&fixture->recording, "one", 1);
	return error_discard(order_create(&fixture->recording, &fixture->order));
}

static int teardown(void **state)
{
	struct fixture *fixture = *state;

	order_free(fixture->order);
	recording_free(&fixture->recording);
	output_free(&fixture->record);
	free(fixture);
	return 0;
}

static void add(struct fixture *fixture, uint64_t time, uint64_t ip, size_t depth)
{
	fixture->record.size = 0;
	add_sample(&fixture->record, 1, time, ip, depth);
	const struct record *record = (const void *)fixture->record.data;
	assert_ok(order_add(fixture->order, record, recording_event_of(&fixture->recording, record),
			    (struct record_home){ .fd = -1 }));
}

/* The ips count up in the order of adding, so they show whether equal times kept theirs. */
static void take_ready(struct fixture *fixture)
{
	struct source_record items[50];

	for (size_t count = 1; count; fixture->taken += count) {
		assert_ok(order_read(fixture->order, items, COUNT_OF(items), &count));
		for (size_t i = 0; i < count; i++) {
			uint64_t ip = checked_ip(&items[i]);

			assert_true(items[i].time > fixture->last_time ||
				    (items[i].time == fixture->last_time && ip > fixture->last_ip));
			fixture->last_time = items[i].time;
			fixture->last_ip = ip;
		}
		order_release(fixture->order, count);
	}
}

TEST(a_round_readies_what_came_before_the_round_before)
{
	struct fixture *fixture = *state;

	add(fixture, 20, 1, 0);
	order_end_round(fixture->order);
	take_ready(fixture);
	assert_int_equal(fixture->taken, 0);
	add(fixture, 30, 2, 0);
	add(fixture, 10, 3, 0);
	order_end_round(fixture->order);
	take_ready(fixture);
	assert_int_equal(fixture->taken, 2);
	assert_int_equal(fixture->last_time, 20);
}

TEST(runs_merge_stably)
{
	struct fixture *fixture = *state;
	uint64_t seed = 2, ip = 0;

	for (uint64_t round = 0; round < 200; round++) {
		for (int ring = 0; ring < 8; ring++) {
			uint64_t time = 1 + round * 100;

			for (; (time += random_below(&seed, 9)) <= round * 100 + 150; ip++)
				add(fixture, time, ip + 1, random_below(&seed, 40));
		}
		order_end_round(fixture->order);
		take_ready(fixture);
		assert_in_range(ip - fixture->taken, 1, 1000);
	}
	order_allow(fixture->order, UINT64_MAX);
	take_ready(fixture);
	assert_int_equal(fixture->taken, ip);
}

TEST(records_come_back_from_disk)
{
	struct fixture *fixture = *state;
	uint64_t seed = 3, ip = 0;

	while (order_waiting(fixture->order) < ORDER_MEMORY * 3 / 2)
		add(fixture, 1 + random_below(&seed, 300), ++ip, random_below(&seed, 8000));
	order_allow(fixture->order, UINT64_MAX);
	take_ready(fixture);
	assert_int_equal(fixture->taken, ip);
	assert_int_equal(order_waiting(fixture->order), 0);
}

static void defer(struct fixture *fixture, struct deferred *deferred, uint64_t time)
{
	struct source_record item = { (const void *)fixture->record.data,
				      fixture->recording.events.items[0], time };

	assert_ok(deferred_add(deferred, &item, 1));
	fixture->record.size = 0;
}

static void defer_sample(struct fixture *fixture, struct deferred *deferred, int32_t tid,
			 uint64_t time, uint64_t cookie)
{
	uint64_t chain[] = { PERF_CONTEXT_KERNEL, 0xff, CHAIN_CONTEXT_DEFERRED, cookie };

	sample_encode(&(struct sample){ .sample_id = { .tid = tid, .time = time },
					.chain = chain,
					.chain_length = COUNT_OF(chain) },
		      &plain_attr, &fixture->record);
	defer(fixture, deferred, time);
}

static void defer_frame(struct fixture *fixture, struct deferred *deferred, int32_t tid,
			uint64_t time, uint64_t cookie)
{
	uint64_t body[] = { cookie, 1, 0x1000 + cookie };
	size_t start = record_begin(RECORD_CALLCHAIN_DEFERRED, 0, &fixture->record);

	output_bytes(&fixture->record, body, sizeof(body));
	sample_id_encode(&(struct sample_id){ .tid = tid, .time = time }, &plain_attr,
			 &fixture->record);
	record_end(start, &fixture->record);
	defer(fixture, deferred, time);
}

TEST(deferred_frames_join_their_own_samples_in_order)
{
	static const uint64_t outermost[] = { 0x1001, 0x1002, 0x1001, PERF_CONTEXT_USER,
					      PERF_CONTEXT_USER };
	struct fixture *fixture = *state;
	struct source_record items[9];
	struct deferred *deferred;
	struct sample sample;
	size_t count;

	assert_ok(deferred_create(fixture->order, &deferred));
	defer_sample(fixture, deferred, 7, 1, 1);
	defer_sample(fixture, deferred, 8, 2, 2);
	defer_sample(fixture, deferred, 7, 3, 1);
	defer_frame(fixture, deferred, 8, 4, 2);
	assert_ok(order_read(fixture->order, items, COUNT_OF(items), &count));
	assert_int_equal(count, 0);
	defer_sample(fixture, deferred, 8, 4, 3);
	defer_sample(fixture, deferred, 9, 5, 5);
	defer_frame(fixture, deferred, 8, 6, 4);
	defer_frame(fixture, deferred, 7, 7, 1);
	assert_ok(deferred_finish(deferred));
	deferred_free(deferred);
	assert_ok(order_read(fixture->order, items, COUNT_OF(items), &count));
	assert_int_equal(count, COUNT_OF(outermost));
	for (size_t i = 0; i < count; i++) {
		assert_true(sample_decode(items[i].record, &plain_attr, &sample));
		assert_int_equal(sample.sample_id.time, i + 1);
		assert_int_equal(sample.chain_length, i < 3 ? 4 : 3 + STACK_CUT_NO_REGISTERS);
		assert_int_equal(sample.chain[2], PERF_CONTEXT_USER);
		assert_int_equal(sample.chain[sample.chain_length - 1], outermost[i]);
	}
}

#define order_test(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		order_test(a_round_readies_what_came_before_the_round_before),
		order_test(runs_merge_stably),
		order_test(records_come_back_from_disk),
		order_test(deferred_frames_join_their_own_samples_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
