/*
 * Prompt readers (prompt_reader.h) that only the samples of CALL_MEMORY_EVENT wake. Unlike those
 * for stacks they are there from the start, since a call cannot be sampled again. One thread at a
 * time: the queue's producer.
 */
#pragma once

#include "capture/sample/id_remap.h"
#include "capture/sample/prompt_reader.h"

/* Start with all zeros but for the first three. */
struct call_readers {
	const struct id_remap *id_remap;
	struct prompt_work *work; /* NULL if nothing is read */
	int drain_wake;

	VECTOR(struct prompt_reader *) by_cpu;
	struct id_map cpu_by_id; /* of the fds that wake a reader */
	size_t ids_known;
};

/* Takes in the fds that have been opened since. */
MUST_CHECK struct error *call_readers_follow(struct call_readers *readers, struct sampler *sampler);
/*
 * For each sample, as it is taken from `ring`. Gives a reading only if the thread was preempted
 * before it could return to user space, where it may reuse a buffer within nanoseconds.
 */
bool call_readers_result(struct call_readers *readers, const struct ring *ring,
			 const struct record *record, const struct sample_id *sample,
			 struct prompt_result *result);
void call_readers_free(struct call_readers *readers);
