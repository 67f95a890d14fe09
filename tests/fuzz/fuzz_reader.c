/* Any file is read, decoded, described and written again. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "fuzz.h"
#include "perfdata/write/rewrite.h"
#include "render/describe.h"
#include "wire/sample.h"
#include "wire/stat.h"

enum { MAX_RECORDS = 100000 };

static void decode_file_record(const struct record *record)
{
	AUTO_NUMBER_SET struct number_set cpus = { 0 };
	struct event_update_record update;

	stat_record_decode(record, &(struct stat_record){ 0 });
	stat_config_record_decode(record, &(struct stat_config_record){ 0 });
	thread_map_record_decode(record, &(struct thread_map_record){ 0 });
	event_update_record_decode(record, &update);
	if (record->type == RECORD_CPU_MAP && record->size < 64)
		error_free(cpu_map_decode(record_body(record), &cpus));
}

/* A sample that decodes is encoded as one that decodes to the same. */
static void check_sample(const struct record *record, const struct event_attr *attr)
{
	AUTO_OUTPUT struct output encoded = { 0 };
	struct sample sample, again;

	if (!sample_decode(record, attr, &sample) || !sample_encode(&sample, attr, &encoded))
		return;
	if (!sample_decode((const void *)encoded.data, attr, &again) || again.ip != sample.ip ||
	    again.period != sample.period || again.chain_length != sample.chain_length ||
	    again.stack.size != sample.stack.size || again.data_source != sample.data_source)
		abort();
}

static void check_record(const struct source_record *item)
{
	const struct record *record = item->record;

	if ((uintptr_t)record % 8 || (item->event != NULL) != (record->type < RECORD_FIRST_OF_FILE))
		abort();
	if (!item->event) {
		decode_file_record(record);
		return;
	}
	sample_id_decode(record, &item->event->attr, &(struct sample_id){ 0 });
	mmap_record_decode(record, &(struct mmap_record){ 0 });
	comm_record_decode(record, &(struct comm_record){ 0 });
	ksymbol_record_decode(record, &(struct ksymbol_record){ 0 });
	if (record->type == PERF_RECORD_SAMPLE)
		check_sample(record, &item->event->attr);
}

static void read_all(struct source *source, struct rewrite *rewrite)
{
	struct source_record items[64];

	for (size_t total = 0, count; !source->ended && total < MAX_RECORDS; total += count) {
		error_free(source->read(source, items, COUNT_OF(items), &count));
		if (!count && !source->ended)
			abort();
		for (size_t i = 0; i < count; i++) {
			check_record(&items[i]);
			error_free(rewrite_add(rewrite, items[i].record, items[i].event,
					       (struct bytes){ 0 }));
		}
		source->release(source, count);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int file = memfd_create("perf.data", MFD_CLOEXEC);
	AUTO(reader_close) struct reader *reader = NULL;
	AUTO(rewrite_close) struct rewrite *rewrite = NULL;
	AUTO_OUTPUT struct output text = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	if (file < 0 || file_write_all(file, data, size))
		abort();
	if (error_discard(
		    reader_open(path, &(struct reader_options){ .keeps_trace = true }, &reader)))
		return 0;
	if (rewrite_open(
		    reader->source.recording,
		    &(struct rewrite_options){ .output.path = "/dev/null", .keeps_trace = true },
		    &rewrite))
		abort();
	read_all(&reader->source, rewrite);
	error_free(rewrite_finish(rewrite));
	describe_header(reader, true, &text);
	describe_statistics(reader, &text);
	return 0;
}
