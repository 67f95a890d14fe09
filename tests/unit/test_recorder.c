/* The recorder's queue, and its policy under pressure. */
#include "capture/sample/merge.h"
#include "capture/sample/overwrite.h"
#include "unit.h"
#include "wire/chain.h"
#include "wire/encode.h"
#include "wire/sample.h"

enum { SAMPLING_ID = 70, SIDEBAND_ID, LIMIT = 8 << 20, STACK_SIZE = 32768 };

#define HEAD (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* One event and the tracker, on one CPU. */
struct fixture {
	struct event event;
	struct event sideband;
	struct planned_event planned[2];
	struct plan plan;
	struct sampler_id ids[3];
	struct recording recording;
	struct id_remap id_remap;
	struct queue queue;
	struct backpressure backpressure;
	struct output encoded;
	uint64_t time;
};

static void fixture_open(struct fixture *fixture, struct event_attr attr)
{
	struct event_attr sideband = { .sample_type = HEAD, .sample_id_all = true, .comm = true };

	attr.sample_id_all = true;
	*fixture = (struct fixture){
		.planned = { { &fixture->event, .name = "event", .attr = attr },
			     { &fixture->sideband, .name = "sideband", .attr = sideband } },
		.sideband.role = ROLE_SIDEBAND,
		.plan.events = { fixture->planned, 2 },
		.ids = { { SAMPLING_ID, 0, 0, -1 }, { SIDEBAND_ID, 1, 0, -1 }, { 99, 0, 0, -1 } },
		.backpressure = { &fixture->id_remap, &fixture->queue, LIMIT },
	};
	assert_ok(queue_init(&fixture->queue));
	assert_ok(id_remap_open(&fixture->id_remap, &fixture->plan,
				(struct sampler_ids){ fixture->ids, 2 }, &fixture->recording));
}

static void fixture_close(struct fixture *fixture)
{
	backpressure_free(&fixture->backpressure);
	queue_free(&fixture->queue);
	id_remap_free(&fixture->id_remap);
	recording_free(&fixture->recording);
	output_free(&fixture->encoded);
}

static const struct record *sample_make(struct fixture *fixture, struct sample *sample)
{
	fixture->encoded.size = 0;
	assert_true(sample_encode(sample, &fixture->planned[0].attr, &fixture->encoded));
	return (const struct record *)fixture->encoded.data;
}

static const struct record *comm_make(struct fixture *fixture, struct sample_id *sample_id)
{
	*sample_id = (struct sample_id){ .id = SIDEBAND_ID, .time = ++fixture->time };
	fixture->encoded.size = 0;
	comm_record_encode(&(struct comm_record){ .name = "name" }, &fixture->planned[1].attr,
			   sample_id, &fixture->encoded);
	return (const struct record *)fixture->encoded.data;
}

static void sample_offer(struct fixture *fixture, struct sample sample)
{
	backpressure_add(&fixture->backpressure, sample_make(fixture, &sample), &sample.sample_id,
			 0);
}

static void comm_offer(struct fixture *fixture)
{
	struct sample_id sample_id;

	backpressure_add(&fixture->backpressure, comm_make(fixture, &sample_id), &sample_id, 0);
}

/* The record lasts until the queue is freed. */
static struct source_record record_next(struct fixture *fixture)
{
	struct source_record next = { 0 };

	queue_publish(&fixture->queue);
	queue_collect(&fixture->queue);
	queue_read(&fixture->queue, &next, 1);
	return next;
}

static struct sample sample_of(struct source_record source)
{
	struct sample sample = { 0 };

	assert_true(source.record && sample_decode(source.record, &source.event->attr, &sample));
	return sample;
}

TEST(the_queue_keeps_order_and_reuses_its_memory)
{
	static uint64_t words[8191];
	struct source_record batch[7];
	uint64_t seed = 1, written = 0, read = 0;
	struct queue queue;

	assert_ok(queue_init(&queue));
	for (int round = 0; round < 500; round++) {
		for (uint64_t left = random_below(&seed, 12); left > 0; left--) {
			size_t count = 2 + random_below(&seed, COUNT_OF(words) - 1);

			memcpy(words, &(struct record){ .size = (uint16_t)(8 * count) }, 8);
			words[count - 1] = written;
			assert_true(queue_add(
				&queue, &(struct source_record){ (void *)words, NULL, written++ }));
		}
		queue_collect(&queue);
		assert_int_equal(queue_read(&queue, batch, COUNT_OF(batch)), 0);
		queue_publish(&queue);
		queue_collect(&queue);
		for (size_t count; (count = queue_read(&queue, batch, COUNT_OF(batch)));) {
			for (size_t i = 0; i < count; i++, read++) {
				const uint64_t *got = (const uint64_t *)batch[i].record;

				assert_int_equal(batch[i].time, read);
				assert_int_equal(got[batch[i].record->size / 8 - 1], read);
			}
			queue_release(&queue, count);
		}
		assert_int_equal(queue_backlog(&queue), 0);
	}
	assert_int_equal(read, written);
	queue_free(&queue);
}

TEST(stacks_give_way_then_samples_then_tasks)
{
	static const uint8_t stack[STACK_SIZE] = { 1, 2, 3 };
	struct sample sample = { .sample_id.id = SAMPLING_ID,
				 .stack = { stack, 30001 },
				 .weight = 77 };
	uint64_t whole = 0, shortened = 0, comms = 0, reported = 0, offered = 0, count;
	CLEANUP(fixture_close) struct fixture fixture;
	const uint64_t *lost = fixture.backpressure.losses.of;

	fixture_open(&fixture, (struct event_attr){ .sample_type = HEAD | PERF_SAMPLE_STACK_USER |
								   PERF_SAMPLE_WEIGHT,
						    .sample_stack_user = STACK_SIZE });
	for (int i = 0; i < 2000; i++)
		sample_offer(&fixture, sample);
	for (; !lost[LOSS_TASKS_IN_QUEUE]; offered++)
		comm_offer(&fixture);
	backpressure_report_drops(&fixture.backpressure);
	assert_in_range(queue_backlog(&fixture.queue), LIMIT, LIMIT + (256 << 10));

	for (struct source_record next; (next = record_next(&fixture)).record;) {
		comms += next.record->type == PERF_RECORD_COMM;
		if (next.record->type == PERF_RECORD_LOST_SAMPLES &&
		    lost_record_decode(next.record, &count))
			reported += count;
		if (next.record->type != PERF_RECORD_SAMPLE)
			continue;
		struct sample kept = sample_of(next);
		bool is_short = kept.misc & SAMPLE_MISC_SHORTENED;
		assert_true(is_short || !shortened);
		assert_int_equal(kept.stack.size, is_short ? 4096 : 30001);
		assert_memory_equal(kept.stack.data, stack, kept.stack.size);
		assert_int_equal(kept.weight, 77);
		++*(is_short ? &shortened : &whole);
	}
	assert_true(whole > 100 && shortened > whole && reported > 0 && comms > 10000);
	assert_int_equal(whole + shortened + reported, 2000);
	assert_int_equal(reported, lost[LOSS_SAMPLES_IN_QUEUE]);
	assert_int_equal(comms + 1, offered);
}

TEST(a_reopened_event_keeps_its_id_and_its_count)
{
	const struct event_attr attr = { .sample_type = HEAD | PERF_SAMPLE_READ,
					 .read_format = PERF_FORMAT_ID };
	const uint64_t readings[][2] = { { 500, SAMPLING_ID }, { 30, 99 }, { 45, 99 } };
	const uint64_t wanted[] = { 500, 530, 545 };
	CLEANUP(fixture_close) struct fixture fixture;
	uint64_t first_id = 0;

	fixture_open(&fixture, attr);
	assert_ok(id_remap_follow(&fixture.id_remap, (struct sampler_ids){ fixture.ids, 3 }));
	for (size_t i = 0; i < COUNT_OF(readings); i++) {
		struct sample sample = { .sample_id.id = readings[i][1] };

		sample.read = (struct counter_values){ .format = attr.read_format,
						       .count = 1,
						       .words = readings[i] };
		sample_offer(&fixture, sample);
		sample = sample_of(record_next(&fixture));
		struct counter_value value = counter_values_at(&sample.read, 0);
		first_id = first_id ?: value.id;
		assert_int_equal(value.value, wanted[i]);
		assert_true(value.id == first_id && sample.sample_id.id == first_id);
	}
	assert_non_null(recording_event_of_id(&fixture.recording, first_id));
}

TEST(a_snapshot_leaves_out_samples_whose_mappings_have_gone_on)
{
	CLEANUP(fixture_close) struct fixture fixture;
	CLEANUP(overwrite_free)
	struct overwrite overwrite = { &fixture.planned[1].attr, &fixture.backpressure };
	uint64_t samples = 0, comms = 0, last = 0;
	struct sample_id sample_id;

	fixture_open(&fixture, (struct event_attr){ .sample_type = HEAD });
	fixture.backpressure.limit = SIZE_MAX;
	while (!overwrite.horizon) {
		overwrite_hold(&overwrite, comm_make(&fixture, &sample_id), &sample_id);
		overwrite_trim(&overwrite);
	}
	for (uint64_t time = overwrite.horizon + 3; time > overwrite.horizon - 3; time--) {
		struct sample sample = { .sample_id = { .id = SAMPLING_ID, .time = time } };

		assert_ok(overwrite_add_sample(&overwrite, sample_make(&fixture, &sample)));
	}
	overwrite_release(&overwrite);
	for (struct source_record next; (next = record_next(&fixture)).record; last = next.time) {
		assert_true(next.time >= last);
		++*(next.record->type == PERF_RECORD_SAMPLE ? &samples : &comms);
	}
	assert_int_equal(samples, 4);
	assert_int_equal(comms, fixture.time);
}

struct made_ring {
	struct perf_event_mmap_page control;
	uint64_t words[1024];
	struct ring ring;
};

static void time_expect(void *context, UNUSED const struct record *record,
			const struct sample_id *sample_id)
{
	uint64_t *next = context;

	assert_int_equal(sample_id->time, (*next)++);
}

TEST(rings_are_merged_by_time)
{
	static struct made_ring made[5];
	const struct event_attr attr = { .sample_type = PERF_SAMPLE_TIME };
	const struct record header = { .type = PERF_RECORD_SAMPLE, .size = 16 };
	uint64_t seed = 2, written = 1, next = 1;
	CLEANUP(merge_free) struct merge merge = { &attr, time_expect, .context = &next };

	for (struct made_ring *each = made; each < made + COUNT_OF(made); each++) {
		each->ring =
			(struct ring){ &each->control, (void *)each->words, sizeof(each->words) };
		assert_ok(merge_add_ring(&merge, &each->ring, false));
	}
	for (int pass = 0; pass < 200; pass++) {
		for (uint64_t left = random_below(&seed, 100); left > 0; left--) {
			struct made_ring *each = &made[random_below(&seed, COUNT_OF(made))];
			uint64_t *at =
				&each->words[each->control.data_head / 8 % COUNT_OF(each->words)];

			memcpy(at, &header, sizeof(header));
			at[1] = written++;
			each->control.data_head += header.size;
		}
		merge_pass(&merge);
		assert_int_equal(next, written);
	}
	assert_int_equal(made[0].control.data_tail, made[0].control.data_head);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_queue_keeps_order_and_reuses_its_memory),
		cmocka_unit_test(stacks_give_way_then_samples_then_tasks),
		cmocka_unit_test(a_reopened_event_keeps_its_id_and_its_count),
		cmocka_unit_test(a_snapshot_leaves_out_samples_whose_mappings_have_gone_on),
		cmocka_unit_test(rings_are_merged_by_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
