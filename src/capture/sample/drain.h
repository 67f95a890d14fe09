/*
 * The thread that empties the rings into the queue: it merges them by time, renumbers ids and
 * weighs samples. It reads no file and waits for no other thread, so that a ring never fills
 * because the rest of the work is behind. One other thread, the owner, calls everything here;
 * any thread may call drain_pass(), drain_insert() and drain_announce().
 */
#pragma once

#include "capture/sample/merge.h"
#include "capture/sample/overwrite.h"
#include "capture/sample/prompt_reader.h"
#include "capture/sample/wait_tap.h"

struct drain_options {
	struct sampler *sampler;
	const struct plan *plan;
	struct id_remap *id_remap;
	struct queue *queue;
	struct queue *express; /* also gets each exec and mapping of code, ahead of any backlog */
	struct prompt_work *prompt_work; /* or NULL */
	struct prompt_work *call_work; /* for the samples of CALL_MEMORY_EVENT, or NULL */
	struct wait_tap *waits; /* or NULL; it is open by the time the drain starts */
	size_t queue_limit;
	unsigned copying_threads; /* that copy stacks out of the rings, its own included */
	uint64_t flush_period;
	int realtime_priority; /* SCHED_FIFO's, or 0 */
	int ready; /* an eventfd: written for new records, and once in each flush period */
};

struct drain;

/* It must be closed even after an error. */
MUST_CHECK struct error *drain_open(const struct drain_options *options, struct drain **drain);
/* Starts the thread, and then the sampler. */
MUST_CHECK struct error *drain_start(struct drain *drain);

/* Each is the sampler's function of that name, under the drain's lock. */
MUST_CHECK struct error *drain_switch(struct drain *drain, const char *name, bool on);
MUST_CHECK struct error *drain_follow_cpu(struct drain *drain, int cpu, bool online);
MUST_CHECK struct error *drain_snapshot(struct drain *drain);
struct losses drain_losses(struct drain *drain);
/* Has `prompt_work` done for each sample, until no sample has needed it for long. */
void drain_read_promptly(struct drain *drain);
/* Queues records that are not the kernel's. `event` may be NULL. */
void drain_insert(struct drain *drain, struct bytes records, const struct recorded_event *event,
		  uint64_t time);
/* Whether sideband from after that time may have been lost, as of the last pass. */
bool drain_has_gap_since(struct drain *drain, uint64_t time);

/* Queues what the rings hold now. Like drain_insert(), it lets the consumer sleep on. */
void drain_pass(struct drain *drain);
/* Wakes the consumer for what those have queued, ahead of the thread's next pass. */
void drain_announce(struct drain *drain);

/* Ends sampling and the thread, and queues every record that is left. As profiler_stop(). */
MUST_CHECK struct error *drain_stop(struct drain *drain, uint64_t command_time);
void drain_close(struct drain *drain);
