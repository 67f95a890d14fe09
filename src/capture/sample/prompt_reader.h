/*
 * The thread that looks at a sampled thread's memory before that thread runs again. It is bound to
 * one CPU and woken by each sample there, so it preempts the thread that was sampled. It peeks at
 * the ring ahead of the drain, and leaves its results for the drain to judge (prompt.h).
 */
#pragma once

#include "base/output.h"
#include "kernel/ring.h"
#include "wire/sample.h"
#include "wire/source.h"

/* What a reader does with a sample. Readers on several CPUs call it at once. */
struct prompt_work {
	/*
	 * Appends a struct prompt_chain if the sample needed its process's memory, and gives the
	 * clock_now() at which the last of that had been read. `*state` is the reader's own, and
	 * begins as NULL.
	 */
	uint64_t (*read)(struct prompt_work *work, void **state, const struct sample *sample,
			 struct output *chain);
	void (*free_state)(void *state);
};

/* Whether the reader's waking took the CPU from the thread before that was back in user space. */
enum preemption { PREEMPTION_NEVER, PREEMPTION_LIKELY, PREEMPTION_SURE };

/* The sample with that tid and time was read. */
struct prompt_result {
	int32_t tid;
	uint64_t time;
	uint64_t read_at; /* when the last of its memory had been read */
	enum preemption preemption;
	bool in_user_space;
	struct bytes chain;
};

struct prompt_reader_options {
	const struct ring *ring; /* only what never changes is used */
	int cpu;
	const struct recording *recording; /* its events are in the plan's order */
	struct prompt_work *work;
	int drain_wake; /* an eventfd, written when the ring is half full */
};

struct prompt_reader;

MUST_CHECK struct error *prompt_reader_open(const struct prompt_reader_options *options,
					    struct prompt_reader **reader);
/*
 * Makes each sample of the event at `index` that this fd writes wake the reader, or no longer. `id`
 * is the kernel's. One thread at a time calls this and the rest.
 */
void prompt_reader_follow(struct prompt_reader *reader, int fd, uint64_t id, uint32_t index,
			  bool on);
/* How many samples in a row have not needed it. */
uint64_t prompt_reader_idle_samples(struct prompt_reader *reader);
/*
 * For each sample in the ring, in order, with the ring's position after it. It waits briefly for a
 * reader that is about to get there. The result lasts until the next call.
 */
bool prompt_reader_result(struct prompt_reader *reader, const struct sample_id *sample,
			  uint64_t position, struct prompt_result *result);
void prompt_reader_close(struct prompt_reader *reader);
