/*
 * Keeps a live session's address spaces true where the kernel's records would mislead. The kernel
 * reports no mremap(), and a program that moves its own text to huge pages looks like a JIT. The
 * session's owner only.
 */
#pragma once

#include "session/gaps.h"

/* All zeros is the start. Times are the samples'. */
struct remap_check {
	uint64_t routine_check_due, stray_check_due;
	struct output record;
	struct gaps gaps;
};

/* Whether the record maps anonymous memory over a file's code, as a copy of that code. */
bool remap_is_copy(struct process_tracker *tracker, const struct source_record *source);

/*
 * Now and then, asks the source what a sample's process has mapped at its ip. If the tracker has it
 * wrong, *mapping is the record that the kernel left out, valid until the next call; or else NULL.
 */
MUST_CHECK struct error *remap_check_run(struct remap_check *remap_check,
					 struct process_tracker *tracker, struct source *source,
					 const struct source_record *sample,
					 const struct record **mapping);
void remap_check_free(struct remap_check *remap_check);
