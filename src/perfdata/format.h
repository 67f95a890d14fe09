/* The layout of perf.data around its records, and its limits: docs/reference/file-format.md. */
#pragma once

#include "wire/recording.h"

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */
#define TACHO_MAGIC UINT64_C(0x4345524f48434154) /* "TACHOREC" */

#define MAX_EVENTS 65536
#define MAX_IDS 8388608
#define MAX_CPUS 65536
/* Of the zstd stream as a whole, past its first FREE_INFLATION bytes. */
#define MAX_INFLATION 8192
#define FREE_INFLATION ((uint64_t)256 << 20)
#define MAX_FEATURE_BYTES ((uint64_t)1 << 30) /* of all sections together */

enum feature_number {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OS_RELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_CPU_COUNT,
	FEATURE_CPU_DESCRIPTION,
	FEATURE_CPU_ID,
	FEATURE_TOTAL_MEMORY,
	FEATURE_COMMAND_LINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEMORY_TOPOLOGY,
	FEATURE_CLOCK_ID,
	FEATURE_DIRECTORY,
	FEATURE_BPF_PROGRAMS,
	FEATURE_BPF_TYPES,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_CPU_DOMAINS,
	FEATURE_ELF_MACHINE,
	FEATURE_CACHE_LINE,
	FEATURE_SIMPLEPERF_FILES = 128,
	FEATURE_SIMPLEPERF_INFO,
	FEATURE_SIMPLEPERF_MESSAGES = 132,
	FEATURE_TACHO = 200,
	FEATURE_LIMIT = 256,
};

/* For a section that is one string: where the recording keeps it. Otherwise NULL. */
static inline const char *const *feature_text_field(const struct recording *recording,
						    uint32_t number)
{
	switch (number) {
	case FEATURE_HOSTNAME:
		return &recording->hostname;
	case FEATURE_OS_RELEASE:
		return &recording->os_release;
	case FEATURE_VERSION:
		return &recording->tool_version;
	case FEATURE_ARCH:
		return &recording->machine;
	case FEATURE_CPU_DESCRIPTION:
		return &recording->cpu_description;
	case FEATURE_CPU_ID:
		return &recording->cpu_id;
	default:
		return NULL;
	}
}

struct feature_bits {
	uint64_t words[FEATURE_LIMIT / 64];
};

static inline bool feature_bits_has(const struct feature_bits *bits, uint32_t number)
{
	return bits->words[number / 64] >> number % 64 & 1;
}

struct file_section {
	uint64_t offset, size;
};

struct pipe_header {
	uint64_t magic, size;
};

struct file_header {
	uint64_t magic, size;
	uint64_t attr_entry_size; /* an attr, and the file_section of its ids */
	struct file_section attrs, data, event_types;
	struct feature_bits features;
};

/* Follows the header in tacho's own files. */
struct file_mark {
	uint64_t magic;
	/* 0 in a finished file; or else the offset of feature bits and a table that are valid. */
	uint64_t spare_table;
};

/* In pipe form tacho's data travels in EVENT_TYPE records, which every perf passes over. */
enum parcel_kind { PARCEL_BEGIN, PARCEL_PIECE, PARCEL_END };

#define PARCEL_MIN_BYTES 80 /* perf warns of a shorter record of the type */

struct parcel {
	struct record header;
	uint64_t magic;
	uint32_t kind;
	/*
	 * BEGIN: 1 if tacho's section will come. PIECE: bytes of it that follow. END: bytes since
	 * the last of the run's records.
	 */
	uint32_t size;
};

/* The head of a build id, in RECORD_BUILD_ID and in its feature. The path follows. */
struct build_id_entry {
	struct record header;
	int32_t pid;
	uint8_t bytes[20];
	uint8_t size; /* if misc has BUILD_ID_HAS_SIZE */
	uint8_t reserved[3];
};

#define BUILD_ID_HAS_SIZE 0x8000
#define CLOCK_DATA_VERSION 1
#define UNNAMED_GROUP "{anon_group}"

/* simpleperf's own records, whose `misc` is the upper half of their size. */
enum simpleperf_record_type {
	SIMPLEPERF_FIRST = 32768,
	SIMPLEPERF_SPLIT = 32772,
	SIMPLEPERF_SPLIT_END,
	SIMPLEPERF_EVENT_ID,
	SIMPLEPERF_TRACING_DATA = 32777,
	SIMPLEPERF_LIMIT = 33024,
};
