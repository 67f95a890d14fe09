/*
 * A capture in progress as a source of records: first those that describe what existed before it,
 * and then the queue's. One thread at a time: the queue's consumer.
 */
#pragma once

#include "capture/sample/drain.h"
#include "live/early_pin.h"
#include "live/synthesize.h"

/* Start with live_source_init(). It must not move. */
struct live_source {
	struct source source;
	struct recording recording;
	struct queue queue;
	struct early_pin early_pin;
	struct drain *drain; /* the owner sets it, and closes it */
	unsigned not_synthesized; /* enum synthesis_part */

	struct output prologue; /* the synthesized records */
	size_t prologue_read; /* in bytes */
	size_t prologue_unreleased; /* in records */

	/* read() stops once it has handed out this many bytes. The owner renews it. */
	int64_t allowance;
	bool is_last_collection; /* the source ends when the queue is empty */
};

/* It must be freed even after an error. */
MUST_CHECK struct error *live_source_init(struct live_source *live);
/* Describes the kernel and the target. The sideband must be on, to report what /proc misses. */
MUST_CHECK struct error *live_source_synthesize(struct live_source *live, const struct plan *plan);
void live_source_free(struct live_source *live);
