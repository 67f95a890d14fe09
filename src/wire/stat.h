/*
 * The records of `stat record`. perf's order is: EVENT_UPDATE, THREAD_MAP, CPU_MAP and STAT_CONFIG,
 * and then for each interval a STAT for each event, CPU and thread, and a STAT_ROUND. The recording
 * has `is_stat` set. Conventions are those of record.h and encode.h.
 */
#pragma once

#include "base/number_set.h"
#include "wire/record.h"

enum {
	STAT_IS_PARTIAL = 1, /* the kernel left a task uncounted since the last round */
	STAT_HAS_EXITED = 2, /* the thread has exited */
};

/* Laid out as in the file, up to the flags, which tacho appends and perf passes over. */
struct stat_record {
	uint64_t id; /* any id of the event */
	uint32_t cpu_index; /* the CPU's number, or -1 for any; before perf 5.17, its position */
	uint32_t thread_index; /* a position in the thread map */
	uint64_t value, time_enabled, time_running;
	uint64_t flags;
};

struct stat_round_record {
	bool is_final; /* or else the end of an interval */
	uint64_t time; /* since the start */
	uint64_t counted; /* the part of it with counting enabled; tacho appends it */
};

/* perf's numbers for what counts are summed over. */
enum stat_aggregation {
	STAT_BY_CPU,
	STAT_GLOBAL,
	STAT_BY_SOCKET,
	STAT_BY_DIE,
};

struct stat_config_record {
	uint64_t aggregation; /* numbers after STAT_BY_DIE differ between versions of perf */
	uint64_t interval_ms;
	bool scale;
};

struct mapped_thread {
	int64_t tid; /* -1 for any */
	char name[16]; /* without a NUL if it is full */
};

struct thread_map_record {
	uint64_t count;
	const struct mapped_thread *threads;
};

enum cpu_map_kind { CPU_MAP_LIST, CPU_MAP_MASK, CPU_MAP_RANGE };

enum event_update_kind {
	EVENT_UPDATE_UNIT,
	EVENT_UPDATE_SCALE,
	EVENT_UPDATE_NAME,
	EVENT_UPDATE_CPUS
};

/* The reader applies these to the recording's events, and also hands them out. */
struct event_update_record {
	uint64_t kind, id;
	const char *text; /* the unit or the name */
	double scale;
	struct bytes cpus; /* for cpu_map_decode() */
};

bool stat_record_decode(const struct record *record, struct stat_record *stat);
bool stat_round_record_decode(const struct record *record, struct stat_round_record *round);
bool stat_config_record_decode(const struct record *record, struct stat_config_record *config);
bool thread_map_record_decode(const struct record *record, struct thread_map_record *map);
bool event_update_record_decode(const struct record *record, struct event_update_record *update);
/* Adds the CPUs of a CPU_MAP's body (record_body()) to the set. -1 stands for any CPU. */
MUST_CHECK struct error *cpu_map_decode(struct bytes map, struct number_set *cpus);

void stat_record_encode(const struct stat_record *stat, struct output *output);
void stat_round_record_encode(const struct stat_round_record *round, struct output *output);
void stat_config_record_encode(const struct stat_config_record *config, struct output *output);
/* Gives false if there are more threads than one record holds, which is 2,729. */
bool thread_map_record_encode(const struct thread_map_record *map, struct output *output);
void cpu_map_record_encode(const struct number_set *cpus, struct output *output);
/* `kind` is EVENT_UPDATE_UNIT or EVENT_UPDATE_NAME. */
void event_text_record_encode(uint64_t id, enum event_update_kind kind, const char *text,
			      struct output *output);
void event_scale_record_encode(uint64_t id, double scale, struct output *output);
