/*
 * What is known about a recording besides its records: the same struct describes a file that is
 * read, a file that is written, and a live capture. All zeros is empty. Strings and bytes live in
 * its arena; what the file does not say is NULL or 0.
 */
#pragma once

#include "base/arena.h"
#include "base/id_map.h"
#include "base/notes.h"
#include "wire/arch.h"
#include "wire/record.h"

struct recorded_event {
	struct event_attr attr;
	const char *name; /* never NULL */
	uint32_t index; /* in the recording's events */
	uint32_t leader; /* the index of its group's leader, or its own */
	const char *group_name; /* on the leader of a group, if it has a name */
	VECTOR(uint64_t) ids;
	const char *unit; /* of a count that is multiplied by `scale`, or NULL */
	double scale; /* 0 if there is none */
};

struct recorded_build_id {
	const char *path;
	struct build_id id;
	uint16_t cpu_mode; /* PERF_RECORD_MISC_USER or its siblings */
};

/* The command line that a process had from `time` on. */
struct recorded_command {
	int32_t pid;
	uint64_t time;
	const char *text; /* the words, with spaces between */
};

/* Where a CPU is; -1 for one that is offline. */
struct recorded_cpu {
	int32_t socket, die, core;
};

struct recorded_node {
	uint32_t number;
	uint64_t memory_kb, free_kb;
	const char *cpus; /* such as "0-3,8" */
};

struct recorded_pmu {
	uint32_t type;
	const char *name;
};

/* One moment on the events' clock and on the wall's, for events with use_clockid. */
struct recorded_clock {
	int32_t id;
	uint64_t resolution, wall_time, time; /* wall_time is 0 if the moment is not known */
};

/* A feature section as a file holds it, in that file's byte order. */
struct recorded_feature {
	uint32_t number;
	bool swapped;
	struct bytes bytes;
};

/* The contents of tacho's own section. */
struct recording_extras {
	bool present; /* tacho made the recording */
	bool is_foreign; /* another tool did. Without either, the section is not written */
	struct bytes names; /* of the sampled code, in the encoding of src/symbols */
	VECTOR(struct recorded_command) commands;
	struct arena texts; /* of the commands of a live recording, which come and go */
	struct notes notes; /* what only the recorder knew: a substituted event, a CPU that left */
	uint64_t start_time, end_time; /* of the recording itself, on the events' clock */
	uint64_t
		waits_since; /* in a series, when its earliest wait began, if before `start_time` */
};

struct recording {
	/* An event never moves, and its attr never changes once a record refers to it. */
	VECTOR(struct recorded_event *) events;
	struct id_map event_by_id;

	enum arch arch; /* the host's, if the file does not say */
	const char *machine; /* uname -m */
	const char *hostname, *os_release, *tool_version, *cpu_description, *cpu_id;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kb;
	VECTOR(const char *) command_line;
	uint64_t first_sample_time, last_sample_time;
	uint64_t written_at; /* the time of the file that was read, since 1970; 0 for a pipe */
	uint64_t created_at; /* when that file was made, or 0 */
	uint32_t owner; /* of that file */
	VECTOR(struct recorded_build_id) build_ids;
	const char *kallsyms; /* the path of the copy that came with it */
	struct bytes tracing_data; /* the tracepoints' formats, as in feature 1 */
	struct recording_extras extras;
	struct bytes simpleperf_files, simpleperf_messages; /* its two sections of symbols */
	VECTOR(struct recorded_cpu) cpus; /* by number: none, or cpus_available of them */
	VECTOR(struct recorded_node) nodes;
	VECTOR(struct recorded_pmu) pmus;
	struct recorded_clock clock;
	/* Of a live capture: the events' clock is this one, with the offset added. */
	int32_t live_clock;
	uint64_t live_clock_offset;
	bool is_stat; /* it holds counts (wire/stat.h) */
	/* All that a file held, of which the fields above are the decoded part. */
	VECTOR(struct recorded_feature) features;

	struct arena arena;
};

/* Copies the name. The event starts as its own leader, with no ids. */
MUST_CHECK struct error *recording_add_event(struct recording *recording,
					     const struct event_attr *attr, const char *name,
					     struct recorded_event **event);
MUST_CHECK struct error *recording_add_id(struct recording *recording, struct recorded_event *event,
					  uint64_t id);
/* NULL if no event has that id. */
const struct recorded_event *recording_event_of_id(const struct recording *recording, uint64_t id);
/* The event whose attr gives the record's layout; NULL if it names none that is known. */
const struct recorded_event *recording_event_of(const struct recording *recording,
						const struct record *record);
/* A group's members follow their leader, which counts too. 0 for an event that is no leader. */
uint32_t recording_group_size(const struct recording *recording,
			      const struct recorded_event *leader);
/* NULL if the file did not have that section. */
const struct recorded_feature *recording_feature(const struct recording *recording,
						 uint32_t number);
/* The time now, on the clock of a live capture. */
uint64_t recording_now(const struct recording *recording);
void recording_free(struct recording *recording);
