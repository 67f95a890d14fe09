/*
 * Memory as it was at the sample, or nothing. While some thread needs it, each CPU has a reader
 * (prompt_reader.h). Switch records then tell whether the sampled thread ran between its sample and
 * the end of the reading, and a result is trusted only if it did not. The program is never stopped,
 * signalled or attached to. One thread at a time: the queue's producer.
 */
#pragma once

#include "capture/sample/id_remap.h"
#include "capture/sample/prompt_reader.h"

/* Start with all zeros but for the first five. */
struct prompt {
	const struct plan *plan;
	struct sampler *sampler;
	const struct id_remap *id_remap;
	struct prompt_work *work; /* NULL if nothing is ever read */
	int drain_wake;

	VECTOR(struct prompt_cpu) cpus; /* by number */
	size_t armed; /* how many of them */
	VECTOR(struct verdict) pending;
	uint64_t usual_gap; /* from a sample until its thread is preempted */
	uint64_t gaps_seen;
};

/* Before the plan is opened: prepares for prompt reading, and gives whether it is possible. */
bool prompt_configure(struct plan *plan);

/* A thread needs its memory read: has the samples of every CPU wake their readers. */
void prompt_arm(struct prompt *prompt);
/* The same for an fd that is not the sampler's own, which copies the event at `index`. */
void prompt_follow_copy(struct prompt *prompt, int number, int fd, uint64_t id, uint32_t index,
			bool on);
/* Lets go of the CPUs on which no thread has needed it for long, or of all. */
void prompt_disarm(struct prompt *prompt, bool all);

/* For each sample, as it is taken from `ring`. Gives what was read for it, or nothing. */
bool prompt_result_of(struct prompt *prompt, const struct ring *ring, const struct record *record,
		      const struct sample_id *sample, struct prompt_result *result);
/* `chain` is the queue's copy of that result. It must not be published while it is pending. */
void prompt_await_verdict(struct prompt *prompt, const struct prompt_result *result,
			  struct prompt_chain *chain);
/* For every record that is not a sample. */
void prompt_see_record(struct prompt *prompt, const struct record *record,
		       const struct sample_id *sample_id);
/*
 * Every record up to `time` has been seen. Judges the readings that had ended by then, or with
 * `all`, gives up on the others too. Gives whether any is still pending.
 */
bool prompt_judge(struct prompt *prompt, uint64_t time, bool all);
void prompt_free(struct prompt *prompt);
