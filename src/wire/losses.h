/* What a recording lacks, by what it was and where it was lost. */
#pragma once

#include "base/notes.h"
#include "wire/record.h"

/* A note on unsampled CPU time says this in its hint, and so takes this one's place. */
#define NOTE_KERNEL_NOT_SAMPLED \
	"time in the kernel is not sampled: this user may see user space only"

enum loss_cause {
	LOSS_SAMPLES_IN_RING,
	LOSS_SAMPLES_IN_QUEUE,
	LOSS_SAMPLES_IN_HARDWARE,
	LOSS_SAMPLES_IN_TIMER,
	LOSS_RECORDS, /* of any type, in a recording that gives no cause */
	LOSS_TASKS_IN_RING, /* mmap, comm, fork and exit records */
	LOSS_TASKS_IN_QUEUE,
	LOSS_PROGRAMS_DETACHED, /* execs at which the kernel removed the task's events */
	LOSS_CAUSE_COUNT,
};

struct losses {
	uint64_t of[LOSS_CAUSE_COUNT];
	char detached_program[COMM_SIZE]; /* the name of the last */
	uint64_t cpu_time, unsampled_time; /* the target's, and the part that no sample covers */
	uint64_t thinned_tasks; /* short ones, of which only some were sampled */
	bool has_chosen_rate, excludes_kernel; /* of the event that covers the CPU time */
};

uint64_t losses_of_samples(const struct losses *losses);
struct losses losses_since(struct losses now, struct losses earlier);
/* Adds a note for each cause, with its fix. `kept` is the number of samples that were not lost. */
void losses_describe(const struct losses *losses, uint64_t kept, struct notes *notes);
