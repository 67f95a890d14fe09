/* Small recordings for the tests of wire and perfdata, made and read in a folder of their own. */
#pragma once

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

#include "base/file.h"
#include "perfdata/read/reader.h"
#include "unit.h"
#include "wire/sample.h"

#define AUTO_RECORDING CLEANUP(recording_free)

static const struct event_attr plain_attr = {
	.type = PERF_TYPE_SOFTWARE,
	.size = ATTR_SIZE_PORTABLE,
	.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		       PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
	.sample_id_all = 1,
};

static inline struct recorded_event *add_event(struct recording *recording, const char *name,
					       uint64_t id)
{
	struct recorded_event *event;

	assert_ok(recording_add_event(recording, &plain_attr, name, &event));
	assert_ok(recording_add_id(recording, event, id));
	return event;
}

/* Its chain is `depth` words that follow from the ip, and that do not compress. */
static inline void add_sample(struct output *output, uint64_t id, uint64_t time, uint64_t ip,
			      size_t depth)
{
	static uint64_t chain[8000];
	uint64_t seed = ip;

	for (size_t i = 0; i < depth; i++)
		chain[i] = random_next(&seed) >> 1;
	struct sample sample = {
		.sample_id = { .pid = 7, .tid = 7, .time = time, .id = id },
		.ip = ip,
		.period = 1,
		.chain = chain,
		.chain_length = depth,
	};
	assert_true(sample_encode(&sample, &plain_attr, output));
}

/* Gives the ip of a sample that add_sample() made, after checking its chain. */
static inline uint64_t checked_ip(const struct source_record *item)
{
	struct sample sample;

	assert_true(sample_decode(item->record, &item->event->attr, &sample));
	assert_int_equal(sample.sample_id.time, item->time);
	uint64_t seed = sample.ip;
	for (size_t i = 0; i < sample.chain_length; i++)
		if (sample.chain[i] != random_next(&seed) >> 1)
			fail_msg("the chain of sample %llu has changed",
				 (unsigned long long)sample.ip);
	return sample.ip;
}

/* Gives false at the end. The record is valid until the next call. */
static inline bool next_record(struct reader *reader, struct source_record *item,
			       struct error **error)
{
	size_t count;

	reader->source.release(&reader->source, 1);
	*error = reader->source.read(&reader->source, item, 1, &count);
	assert_int_equal(count == 0, reader->source.ended);
	return count;
}

/* Reads samples whose ips count up from 0, and gives their number. */
static inline uint64_t read_counting(struct reader *reader, struct error **error)
{
	uint64_t count = 0;

	for (struct source_record item; next_record(reader, &item, error);)
		if (item.record->type == PERF_RECORD_SAMPLE)
			assert_int_equal(checked_ip(&item), count++);
	return count;
}

static inline void save(const char *path, const void *data, size_t size)
{
	/* Some file systems flush a file that is written over. */
	unlink(path);
	AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	assert_int_equal(file_write_all(file, data, size), 0);
}

static inline int folder_enter(void **state)
{
	static char path[32];

	strcpy(path, "/tmp/tacho-unit-XXXXXX");
	*state = mkdtemp(path);
	return *state ? chdir(path) : -1;
}

static inline int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			       UNUSED struct FTW *place)
{
	return remove(path);
}

static inline int folder_leave(void **state)
{
	return chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define folder_test(name) cmocka_unit_test_setup_teardown(name, folder_enter, folder_leave)
