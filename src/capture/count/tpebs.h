/*
 * Retire latencies (Intel's TPEBS). Each event of a counting plan that has the R modifier is a use
 * of a precise sampling event on the same target; uses of the same event share one. One thread.
 */
#pragma once

#include "capture/open/plan.h"

struct latency_sample {
	uint32_t event; /* the use, in the counting plan */
	int cpu, tid; /* the thread is the one whose counters would count it, or -1 */
	uint64_t time;
	uint16_t cycles; /* a CPU that lacks the feature gives 0 */
};

typedef struct error *latency_visitor(void *context, const struct latency_sample *sample);

struct latencies;

/*
 * Call it before the plan's counters are opened. Opens every use or none, and gives NULL if the
 * plan has none. Any later call but the close may hand samples to `visit`.
 */
MUST_CHECK struct error *latencies_open(const struct plan *counted, latency_visitor *visit,
					void *context, struct latencies **latencies);
/* As for counters. */
MUST_CHECK struct error *latencies_start(struct latencies *latencies);
MUST_CHECK struct error *latencies_switch(struct latencies *latencies, const char *name, bool on);
MUST_CHECK struct error *latencies_follow_cpu(struct latencies *latencies, int cpu, bool online);

/* Drain when it is readable, and before the samples are wanted. -1 once the sampler has stopped. */
int latencies_fd(const struct latencies *latencies);
MUST_CHECK struct error *latencies_drain(struct latencies *latencies);

/*
 * Ends one use, after its last samples; any other event of the plan is passed over. An event's last
 * use switches it off, and the last of all closes the sampler.
 */
MUST_CHECK struct error *latencies_release(struct latencies *latencies, uint32_t event);
void latencies_close(struct latencies *latencies);
DEFINE_CLEANUP(struct latencies, latencies_close)
