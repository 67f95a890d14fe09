/*
 * The kernel reports only what happens during a recording. These functions make the records that it
 * would have written for what exists already.
 */
#pragma once

#include "capture/open/target.h"
#include "live/early_pin.h"

/* The kinds of record that may be left out. */
enum synthesis_part {
	SYNTHESIS_TASKS = 1,
	SYNTHESIS_MAPPINGS = 2,
	SYNTHESIS_CGROUPS = 4,
};

struct synthesis {
	/* Of the recording's first event: it lays out the sample id, and selects the records. */
	const struct event_attr *attr;
	struct output *output; /* in memory */
	uint64_t time; /* of the records; 0 is before everything */
	unsigned left_out; /* enum synthesis_part */
	struct notes *notes; /* or NULL */
};

/* The sample id for a record of that thread. */
struct sample_id synthesis_sample_id(const struct synthesis *synthesis, int32_t pid, int32_t tid);
/* A fork that hands down no mappings, and the thread's name. */
void synthesize_thread(const struct synthesis *synthesis, int32_t pid, int32_t parent_pid,
		       int32_t tid, const char *name);
/* The target's threads and mappings. Their command lines and binaries are pinned. */
MUST_CHECK struct error *synthesize_tasks(const struct synthesis *synthesis,
					  const struct target *target, struct early_pin *early_pin);
/* The process's code at that address, if it has any and may be looked at. */
void synthesize_mapping(const struct synthesis *synthesis, int32_t pid, uint64_t address);
/* The mappings of the kernel and its modules, and the BPF programs that are loaded. */
MUST_CHECK struct error *synthesize_kernel(const struct synthesis *synthesis);
MUST_CHECK struct error *synthesize_cgroups(const struct synthesis *synthesis);
/* The name and all the mappings of a process, or as much as can be read. */
void synthesize_code(const struct synthesis *synthesis, int32_t pid, struct early_pin *early_pin);
