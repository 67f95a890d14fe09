/* Each of these fills one part of the answer. They are called in this order. */
#pragma once

#include "analysis/why/stacks.h"

struct why {
	struct tally tally;
	struct named_stacks stacks;
	struct why_answer answer;
	/* By the tally's ids, once the answer's lists are in order. */
	VECTOR(struct why_thread *) threads;
	VECTOR(struct why_lock *) locks;
	struct arena texts;
};

MUST_CHECK struct error *why_share_uncaught(struct why *why);
MUST_CHECK struct error *why_find_runtime_waits(struct why *why);
MUST_CHECK struct error *why_find_threads(struct why *why);
MUST_CHECK struct error *why_find_locks(struct why *why);
MUST_CHECK struct error *why_find_deadlocks(struct why *why);
MUST_CHECK struct error *why_find_groups(struct why *why);
MUST_CHECK struct error *why_find_processes(struct why *why);
MUST_CHECK struct error *why_find_hot_code(struct why *why);
MUST_CHECK struct error *why_find_main_path(struct why *why);
MUST_CHECK struct error *why_find_waits(struct why *why);

/* Adds time to the function's share. Equal names must be the same pointer. */
MUST_CHECK struct error *why_shares_add(struct why_shares *shares, const char *function,
					uint64_t time);
