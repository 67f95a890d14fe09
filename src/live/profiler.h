/*
 * The live profiler: from the kernel's rings to samples with their tasks and stacks. `record`,
 *`top`, `flame` and the library are each a consumer of one.
 *
 *	profiler_open(), profiler_start()
 *	whenever `fd` is readable: profiler_collect(), then profiler_next() until ITEM_WAIT
 *	profiler_stop(), profiler_collect(), then profiler_next() until ITEM_END
 *
 * It has generations. Each is a session, which keeps every task, dso and location that it has seen.
 * A consumer that runs for long calls profiler_rotate() whenever profiler_is_over_budget().
 *
 * A thread of its own drains the rings. One thread at a time calls everything here.
 */
#pragma once

#include "capture/open/plan.h"
#include "kernel/cmdline.h"
#include "session/session.h"

/* All zeros gives the defaults. */
struct capture_tuning {
	unsigned threads; /* that copy stacks, and that unwind; 0 to suit the machine */
	size_t ring_size; /* in bytes; 0 to suit the samples */
	uint64_t flush_period; /* the longest that a sample waits in a ring; 0 for 100 ms */
	unsigned not_synthesized; /* enum synthesis_part */
	enum cmdline_policy cmdlines;
	bool keeps_interpreter; /* as in struct look */
	const struct call_pointees *pointees; /* for CALL_MEMORY_EVENT, or NULL */
	int realtime_priority; /* SCHED_FIFO's, for the thread that drains; or 0 */
};

struct profiler_options {
	const struct event_list *events; /* that the plan was made from */
	struct capture_tuning tuning;
};

struct profiler {
	/* The events as they were opened, and the command lines of this generation. */
	const struct recording *recording;
	/* Readable when there are records to collect, and at least once in each flush period. */
	int fd;
	struct aux_rings
		*aux_rings; /* a hardware trace is taken from here, when `fd` is readable */
	struct session *session; /* the current generation, once it has started */
	/*
	 * The consumer's to set: an ITEM_PAUSE comes within this many bytes of records. 0 for any.
	 */
	uint64_t max_bytes;
};

/* The plan has been through sampling_configure(), and outlives the profiler. */
MUST_CHECK struct error *profiler_open(struct plan *plan, const struct profiler_options *options,
				       struct profiler **profiler);
/* Starts sampling, or arms it for a command's exec. */
MUST_CHECK struct error *profiler_start(struct profiler *profiler,
					const struct session_options *options);

/* Lets profiler_next() hand out all that is in the queue now. Work on it is therefore bounded. */
void profiler_collect(struct profiler *profiler);
/* As session_next(), with an ITEM_PAUSE now and then. */
MUST_CHECK struct error *profiler_next(struct profiler *profiler, const struct item **item);

/*
 * Whether the generation has grown too much. `extra` is the bytes that the consumer keeps for it.
 */
bool profiler_is_over_budget(struct profiler *profiler, uint64_t extra);
/* Whether it has grown so much that a consumer must not wait for a better moment to rotate. */
bool profiler_is_far_over_budget(struct profiler *profiler);
/*
 * After an ITEM_PAUSE or ITEM_WAIT: begins a generation that has only the living processes and
 * their objects. The old one is closed, unless `retired` is given: the caller may then go on
 * reading it, and closes it before the profiler.
 */
MUST_CHECK struct error *profiler_rotate(struct profiler *profiler, struct session **retired);

/* Queues everything up to this moment: overwritten rings, and waits that are still going on. */
MUST_CHECK struct error *profiler_flush(struct profiler *profiler);
/* Switches the events of that name, or all for NULL. Tasks and mappings are followed throughout. */
MUST_CHECK struct error *profiler_switch(struct profiler *profiler, const char *name, bool on);
/* For each WAKE_CPU of the loop. */
MUST_CHECK struct error *profiler_follow_cpu(struct profiler *profiler, int cpu, bool online);
/* Since the start. */
struct losses profiler_losses(struct profiler *profiler);

/*
 * Ends sampling, and flushes. `command_time` is the CPU time of a launched command that has exited;
 * otherwise 0.
 */
MUST_CHECK struct error *profiler_stop(struct profiler *profiler, uint64_t command_time);
void profiler_close(struct profiler *profiler);
DEFINE_CLEANUP(struct profiler, profiler_close)
