#include "wire/record.h"

#include <sys/mman.h>

static const char *const type_names[RECORD_TYPE_LIMIT] = {
	[PERF_RECORD_MMAP] = "MMAP",
	[PERF_RECORD_LOST] = "LOST",
	[PERF_RECORD_COMM] = "COMM",
	[PERF_RECORD_EXIT] = "EXIT",
	[PERF_RECORD_THROTTLE] = "THROTTLE",
	[PERF_RECORD_UNTHROTTLE] = "UNTHROTTLE",
	[PERF_RECORD_FORK] = "FORK",
	[PERF_RECORD_READ] = "READ",
	[PERF_RECORD_SAMPLE] = "SAMPLE",
	[PERF_RECORD_MMAP2] = "MMAP2",
	[PERF_RECORD_AUX] = "AUX",
	[PERF_RECORD_ITRACE_START] = "ITRACE_START",
	[PERF_RECORD_LOST_SAMPLES] = "LOST_SAMPLES",
	[PERF_RECORD_SWITCH] = "SWITCH",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "SWITCH_CPU_WIDE",
	[PERF_RECORD_NAMESPACES] = "NAMESPACES",
	[PERF_RECORD_KSYMBOL] = "KSYMBOL",
	[PERF_RECORD_BPF_EVENT] = "BPF_EVENT",
	[PERF_RECORD_CGROUP] = "CGROUP",
	[PERF_RECORD_TEXT_POKE] = "TEXT_POKE",
	[RECORD_AUX_OUTPUT_HW_ID] = "AUX_OUTPUT_HW_ID",
	[RECORD_CALLCHAIN_DEFERRED] = "CALLCHAIN_DEFERRED",
	[RECORD_ATTR] = "ATTR",
	[RECORD_EVENT_TYPE] = "EVENT_TYPE",
	[RECORD_TRACING_DATA] = "TRACING_DATA",
	[RECORD_BUILD_ID] = "BUILD_ID",
	[RECORD_FINISHED_ROUND] = "FINISHED_ROUND",
	[RECORD_ID_INDEX] = "ID_INDEX",
	[RECORD_AUXTRACE_INFO] = "AUXTRACE_INFO",
	[RECORD_AUXTRACE] = "AUXTRACE",
	[RECORD_AUXTRACE_ERROR] = "AUXTRACE_ERROR",
	[RECORD_THREAD_MAP] = "THREAD_MAP",
	[RECORD_CPU_MAP] = "CPU_MAP",
	[RECORD_STAT_CONFIG] = "STAT_CONFIG",
	[RECORD_STAT] = "STAT",
	[RECORD_STAT_ROUND] = "STAT_ROUND",
	[RECORD_EVENT_UPDATE] = "EVENT_UPDATE",
	[RECORD_TIME_CONV] = "TIME_CONV",
	[RECORD_FEATURE] = "FEATURE",
	[RECORD_COMPRESSED] = "COMPRESSED",
	[RECORD_FINISHED_INIT] = "FINISHED_INIT",
	[RECORD_COMPRESSED2] = "COMPRESSED2",
	[RECORD_BPF_METADATA] = "BPF_METADATA",
	[RECORD_SCHEDSTAT_CPU] = "SCHEDSTAT_CPU",
	[RECORD_SCHEDSTAT_DOMAIN] = "SCHEDSTAT_DOMAIN",
};

const char *record_type_name(uint32_t type)
{
	return type < RECORD_TYPE_LIMIT ? type_names[type] : NULL;
}

/*
 * The fields that come before the time and before the id in a sample, and after them in a trailer.
 */
enum {
	SAMPLE_BEFORE_TIME = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
	SAMPLE_BEFORE_ID = SAMPLE_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
	TRAILER_AFTER_ID = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
	TRAILER_AFTER_TIME = TRAILER_AFTER_ID | PERF_SAMPLE_ID,
	TRAILER_FIELDS = TRAILER_AFTER_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_TID,
};

/* With so few bits, a loop beats the library call that stands in for a population count. */
static inline size_t fields_size(uint64_t fields)
{
	size_t size = 0;

	for (; fields; fields &= fields - 1)
		size += sizeof(uint64_t);
	return size;
}

static bool has_trailer(const struct record *record, const struct event_attr *attr)
{
	return attr->sample_id_all && record->type < RECORD_FIRST_OF_FILE;
}

/*
 * The field that follows the `before` fields in a sample, or precedes the `after` fields in a
 * trailer.
 */
static inline uint64_t sample_id_field(const struct record *record, const struct event_attr *attr,
				       uint64_t before, uint64_t after)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	size_t passed = fields_size(attr->sample_type & (is_sample ? before : after));
	struct bytes body = record_body(record);
	uint64_t value = 0;

	if (passed + sizeof(value) > body.size || !(is_sample || has_trailer(record, attr)))
		return 0;
	memcpy(&value, body.data + (is_sample ? passed : body.size - passed - sizeof(value)),
	       sizeof(value));
	return value;
}

uint64_t record_time(const struct record *record, const struct event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	uint64_t time = sample_id_field(record, attr, SAMPLE_BEFORE_TIME, TRAILER_AFTER_TIME);
	return time == UINT64_MAX ? 0 : time;
}

uint64_t record_id(const struct record *record, const struct event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return sample_id_field(record, attr, 0, 0);
	if (attr->sample_type & PERF_SAMPLE_ID)
		return sample_id_field(record, attr, SAMPLE_BEFORE_ID, TRAILER_AFTER_ID);
	return 0;
}

size_t record_trailer_size(const struct event_attr *attr)
{
	return attr->sample_id_all ? fields_size(attr->sample_type & TRAILER_FIELDS) : 0;
}

static void sample_id_decode_fields(struct cursor *cursor, uint64_t fields, bool is_sample,
				    struct sample_id *sample_id)
{
	if (is_sample && (fields & PERF_SAMPLE_IDENTIFIER))
		sample_id->id = cursor_u64(cursor);
	if (is_sample && (fields & PERF_SAMPLE_IP))
		cursor_u64(cursor);
	if (fields & PERF_SAMPLE_TID) {
		sample_id->pid = (int32_t)cursor_u32(cursor);
		sample_id->tid = (int32_t)cursor_u32(cursor);
	}
	if (fields & PERF_SAMPLE_TIME)
		sample_id->time = cursor_u64(cursor);
	if (is_sample && (fields & PERF_SAMPLE_ADDR))
		cursor_u64(cursor);
	if (fields & PERF_SAMPLE_ID)
		sample_id->id = cursor_u64(cursor);
	if (fields & PERF_SAMPLE_STREAM_ID)
		sample_id->stream_id = cursor_u64(cursor);
	if (fields & PERF_SAMPLE_CPU)
		sample_id->cpu = (int32_t)cursor_u64(cursor);
	if (!is_sample && (fields & PERF_SAMPLE_IDENTIFIER))
		sample_id->id = cursor_u64(cursor);
}

bool sample_id_decode(const struct record *record, const struct event_attr *attr,
		      struct sample_id *sample_id)
{
	struct cursor cursor = record_cursor(record);
	bool is_sample = record->type == PERF_RECORD_SAMPLE;

	*sample_id = (struct sample_id){ .pid = -1, .tid = -1, .cpu = -1 };
	if (!is_sample && !has_trailer(record, attr))
		return true;
	if (!is_sample)
		cursor_take(&cursor, cursor_left(&cursor) - record_trailer_size(attr));
	sample_id_decode_fields(&cursor, attr->sample_type, is_sample, sample_id);
	return !cursor.failed;
}

static void mmap2_decode_identity(const struct record *record, struct cursor *cursor,
				  struct mmap_record *mmap)
{
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = (uint8_t)cursor_u32(cursor);
		const uint8_t *bytes = cursor_take(cursor, sizeof(mmap->build_id.bytes));

		mmap->build_id = build_id_from(bytes, bytes ? size : 0);
		return;
	}
	mmap->major = cursor_u32(cursor);
	mmap->minor = cursor_u32(cursor);
	mmap->inode = cursor_u64(cursor);
	mmap->generation = cursor_u64(cursor);
}

bool mmap_record_decode(const struct record *record, struct mmap_record *mmap)
{
	struct cursor cursor = record_cursor(record);

	*mmap = (struct mmap_record){ 0 };
	mmap->pid = (int32_t)cursor_u32(&cursor);
	mmap->tid = (int32_t)cursor_u32(&cursor);
	mmap->start = cursor_u64(&cursor);
	mmap->size = cursor_u64(&cursor);
	mmap->offset = cursor_u64(&cursor);
	if (record->type == PERF_RECORD_MMAP2) {
		mmap2_decode_identity(record, &cursor, mmap);
		mmap->protection = cursor_u32(&cursor);
		mmap->flags = cursor_u32(&cursor);
	} else {
		mmap->protection = record->misc & PERF_RECORD_MISC_MMAP_DATA ?
					   PROT_READ :
					   PROT_READ | PROT_EXEC;
	}
	mmap->path = cursor_text(&cursor);
	return !cursor.failed;
}

bool comm_record_decode(const struct record *record, struct comm_record *comm)
{
	struct cursor cursor = record_cursor(record);

	comm->pid = (int32_t)cursor_u32(&cursor);
	comm->tid = (int32_t)cursor_u32(&cursor);
	comm->is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	comm->name = cursor_text(&cursor);
	return !cursor.failed;
}

bool task_record_decode(const struct record *record, struct task_record *task)
{
	struct cursor cursor = record_cursor(record);

	task->pid = (int32_t)cursor_u32(&cursor);
	task->parent_pid = (int32_t)cursor_u32(&cursor);
	task->tid = (int32_t)cursor_u32(&cursor);
	task->parent_tid = (int32_t)cursor_u32(&cursor);
	task->time = cursor_u64(&cursor);
	return !cursor.failed;
}

bool ksymbol_record_decode(const struct record *record, struct ksymbol_record *ksymbol)
{
	struct cursor cursor = record_cursor(record);

	ksymbol->start = cursor_u64(&cursor);
	ksymbol->size = cursor_u32(&cursor);
	ksymbol->kind = cursor_u16(&cursor);
	ksymbol->flags = cursor_u16(&cursor);
	ksymbol->name = cursor_text(&cursor);
	return !cursor.failed;
}

bool lost_record_decode(const struct record *record, uint64_t *count)
{
	struct cursor cursor = record_cursor(record);

	if (record->type == PERF_RECORD_LOST)
		cursor_u64(&cursor);
	*count = cursor_u64(&cursor);
	return !cursor.failed;
}

bool deferred_record_decode(const struct record *record, struct deferred_record *deferred)
{
	struct cursor cursor = record_cursor(record);

	deferred->cookie = cursor_u64(&cursor);
	deferred->chain_length = cursor_u64(&cursor);
	deferred->chain = cursor_take_array(&cursor, deferred->chain_length, sizeof(uint64_t));
	return !cursor.failed;
}
