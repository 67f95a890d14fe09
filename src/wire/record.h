/*
 * The records of a ring or a perf.data file. Everything here is in the host's byte order and
 * aligned to 8 bytes: the reader sees to that. Decoders check every length against the record's
 * size and give false if it is malformed; what they fill in points into the record.
 */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/output.h"
#include "wire/attr.h"

struct record {
	uint32_t type;
	uint16_t misc;
	uint16_t size; /* including this header */
};

/* Of a thread's name, with its NUL. */
#define COMM_SIZE 16

/* The largest size that is a multiple of 8. */
#define RECORD_MAX_BYTES 65528

static inline struct bytes record_body(const struct record *record)
{
	return (struct bytes){ (const uint8_t *)(record + 1), record->size - sizeof(*record) };
}

static inline struct cursor record_cursor(const struct record *record)
{
	return cursor_over(record + 1, record->size - sizeof(*record));
}

/* Types that linux/perf_event.h may lack, and those that only files hold. */
enum record_type {
	RECORD_AUX_OUTPUT_HW_ID = 21,
	RECORD_CALLCHAIN_DEFERRED,
	RECORD_FIRST_OF_FILE = 64, /* from here on, none has a trailer */
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE,
	RECORD_TRACING_DATA,
	RECORD_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_ID_INDEX,
	RECORD_AUXTRACE_INFO,
	RECORD_AUXTRACE,
	RECORD_AUXTRACE_ERROR,
	RECORD_THREAD_MAP,
	RECORD_CPU_MAP,
	RECORD_STAT_CONFIG,
	RECORD_STAT,
	RECORD_STAT_ROUND,
	RECORD_EVENT_UPDATE,
	RECORD_TIME_CONV,
	RECORD_FEATURE,
	RECORD_COMPRESSED,
	RECORD_FINISHED_INIT,
	RECORD_COMPRESSED2,
	RECORD_BPF_METADATA,
	RECORD_SCHEDSTAT_CPU,
	RECORD_SCHEDSTAT_DOMAIN,
	RECORD_TYPE_LIMIT,
};

/* As perf spells it, such as "MMAP2"; NULL for a type that is not known. */
const char *record_type_name(uint32_t type);

/* Who, when and where: the head of a sample, or the sample_id_all trailer of any other record. */
struct sample_id {
	int32_t pid, tid; /* -1 if the event does not record them */
	uint64_t time; /* 0 likewise */
	uint64_t id, stream_id;
	int32_t cpu; /* -1 likewise */
};

/* Bytes of the trailer that the attr's records other than samples end in. */
size_t record_trailer_size(const struct event_attr *attr);
/*
 * Only the time or the id of the sample id, and faster; 0 if the record has none or is too short.
 */
uint64_t record_id(const struct record *record, const struct event_attr *attr);
uint64_t record_time(const struct record *record, const struct event_attr *attr);
bool sample_id_decode(const struct record *record, const struct event_attr *attr,
		      struct sample_id *sample_id);

/* PERF_RECORD_MMAP or PERF_RECORD_MMAP2. */
struct mmap_record {
	int32_t pid, tid;
	uint64_t start, size, offset;
	struct build_id build_id; /* an MMAP2 has either this or the next four */
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags; /* for an MMAP, PROT_EXEC is taken from the header's misc */
	const char *path;
};

struct comm_record {
	int32_t pid, tid;
	bool is_exec;
	const char *name;
};

/* PERF_RECORD_FORK or PERF_RECORD_EXIT. */
struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

/* PERF_RECORD_KSYMBOL: code that the kernel made, such as a BPF program. */
struct ksymbol_record {
	uint64_t start;
	uint32_t size;
	uint16_t kind, flags;
	const char *name;
};

/* RECORD_CALLCHAIN_DEFERRED: the user's frames, for the samples whose chains end in the cookie. */
struct deferred_record {
	uint64_t cookie;
	const uint64_t *chain;
	uint64_t chain_length;
};

bool deferred_record_decode(const struct record *record, struct deferred_record *deferred);
bool mmap_record_decode(const struct record *record, struct mmap_record *mmap);
bool comm_record_decode(const struct record *record, struct comm_record *comm);
bool task_record_decode(const struct record *record, struct task_record *task);
bool ksymbol_record_decode(const struct record *record, struct ksymbol_record *ksymbol);
/* PERF_RECORD_LOST or PERF_RECORD_LOST_SAMPLES. */
bool lost_record_decode(const struct record *record, uint64_t *count);
