/*
 * The waits that the off-CPU stage has measured, on their way out as samples. A thread's wait may
 * be held back until its schedstat has been read, and a short one is added to a sum. The session's
 * owner only.
 */
#pragma once

#include "session/stages/held_stack.h"
#include "session/stages/off_cpu_options.h"
#include "wire/wait.h"

struct wait {
	struct held_stack stack;
	struct sample_id sample_id; /* of its end */
	uint64_t length;
	struct wait_facts facts;
	bool ends_at_waking; /* and not at the switch in */
	bool is_lock_held;
	bool owns_stack;
};

/* One thread's. All zeros is empty. */
struct thread_waits {
	VECTOR(struct wait) ended; /* since its schedstat was read */
	bool has_delay;
	uint64_t delay; /* as of that reading */
	int64_t unexplained; /* the part of its delay that no wait accounts for yet */
	uint32_t cpu_limit;
	VECTOR(struct wait) sums; /* of its short waits */
	struct id_map sum_by_key;
};

/* Start with all zeros but for the first. */
struct wait_output {
	const struct off_cpu_options *options;
	VECTOR(struct wait) ready;
	size_t given;
	struct held_stack runnable;
	struct wait_facts facts;
	struct item item;
	struct sample sample;
};

/* The wait's stack is borrowed, and must not change while any wait is ready. */
MUST_CHECK struct error *wait_output_add(struct wait_output *output, struct thread_waits *waits,
					 const struct wait *wait);
/* The thread's schedstat showed `delay` at `time`. */
MUST_CHECK struct error *wait_output_settle(struct wait_output *output, struct thread_waits *waits,
					    uint64_t delay, uint64_t time);
/* Makes ready the waits that are held back for a reading. */
MUST_CHECK struct error *wait_output_release(struct wait_output *output,
					     struct thread_waits *waits);
/* Makes the sums ready, as of that time. */
MUST_CHECK struct error *wait_output_sums(struct wait_output *output, struct thread_waits *waits,
					  uint64_t time);

/* Gives NULL when none is ready. `cause` is the item's record. */
MUST_CHECK struct error *wait_output_next(struct wait_output *output, struct session *session,
					  const struct record *cause, const struct item **item);
void wait_output_free(struct wait_output *output);

/* The blocked wait that is held back and lasted from `first` to `last`, or NULL. */
struct wait *thread_waits_find(const struct thread_waits *waits, uint64_t first, uint64_t last);
/* Moves what is held into a new generation. */
MUST_CHECK struct error *thread_waits_carry(struct thread_waits *waits, struct session *session,
					    uint64_t time);
void thread_waits_free(struct thread_waits *waits);
